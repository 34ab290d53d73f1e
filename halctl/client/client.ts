import type { IncomingMessage } from 'node:http';
import { text as textOf } from 'node:stream/consumers';
import pRetry from 'p-retry';
import * as z from 'zod';
import { isCertificateFailure } from '../../platform/certificates.js';
import { VERSION } from '../../platform/version.js';
import { API_PREFIX, type Command, type Input } from '../../protocol/commands/index.js';
import { codeOf, HalError, messageOf, Refusal } from '../../protocol/errors.js';
import { EXIT, Failure } from '../failure.js';
import type { Connection } from './connection.js';
import { exchange } from './exchange.js';
import { type ApiRequest, buildRequest } from './request.js';
import { jsonIn } from '../../protocol/input/json.js';

export interface Timing {
  /** How long a query may go unanswered. A change, which may wait for a node, gets three times as long. */
  answerMs: number;
  firstRetryMs: number;
  /** How long a command that keeps watching waits for a supervisor that has gone away. */
  outageMs: number;
}

const TIMING: Timing = { answerMs: 10_000, firstRetryMs: 100, outageMs: 5 * 60_000 };

/** A stream that is silent for this long has lost its connection without being told. */
const DEAD_STREAM_MS = 5 * 60_000;

export interface Answer<Result> {
  result: Result;
  /** As the supervisor sent it, with the fields that this version does not know. */
  raw: unknown;
}

const TRUST_AUTHORITY =
  "For a private authority, name its certificate in NODE_EXTRA_CA_CERTS. The address must be one of the certificate's.";
const CHECK_SCHEME = 'Check that it runs, and that the address has https:// exactly if it has server.tls.';

export class Client {
  constructor(
    private readonly connection: Connection,
    readonly timing: Timing = TIMING,
  ) {}

  async call<Result>(command: Command<z.ZodObject, Result>, input: Input): Promise<Answer<Result>> {
    const request = buildRequest(command.route, input);
    const text = await pRetry(() => this.send(request, textOf, command.takesMs), {
      retries: 2,
      minTimeout: this.timing.firstRetryMs,
      // An attempt that timed out has used this up, so silence is not waited out twice.
      maxRetryTime: this.timing.answerMs / 2,
      shouldRetry: ({ error }) => Failure.from(error).retryable,
    });
    return this.decode(text, command.result);
  }

  /** Opens a stream. The time limit covers only its beginning. */
  async open(request: ApiRequest, contentType: string = 'text/event-stream'): Promise<IncomingMessage> {
    return this.send(request, async (response) => {
      if (response.headers['content-type']?.startsWith(contentType))
        return response.setTimeout(DEAD_STREAM_MS, () => response.destroy());
      response.destroy();
      throw this.notUnderstood();
    });
  }

  decode<Result>(text: string, schema: z.ZodType<Result>): Answer<Result> {
    const raw = jsonIn(text);
    const parsed = schema.safeParse(raw);
    if (!parsed.success) throw this.notUnderstood();
    return { result: parsed.data, raw };
  }

  private async send<Value>(
    request: ApiRequest,
    read: (response: IncomingMessage) => Promise<Value>,
    limitMs: number = this.timing.answerMs * (request.method === 'GET' ? 1 : 3),
  ): Promise<Value> {
    const { url, token } = this.connection;
    const { method, path, body } = request;
    const headers = {
      ...request.headers,
      'user-agent': `halctl/${VERSION}`,
      ...(token && { authorization: `Bearer ${token}` }),
    };

    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), limitMs);
    try {
      const response = await exchange(
        url + API_PREFIX + path,
        { method, headers, signal: limit.signal },
        body,
      );
      const { statusCode = 0 } = response;
      if (statusCode >= 300) throw this.refusal(statusCode, await textOf(response));
      return await read(response);
    } catch (error) {
      if (error instanceof Failure || error instanceof HalError) throw error;
      throw limit.signal.aborted ? this.silence(method) : this.networkFailure(error);
    } finally {
      clearTimeout(timer);
    }
  }

  private refusal(status: number, text: string): Error {
    const refusal = Refusal.safeParse(jsonIn(text));
    if (!refusal.success) return this.unreachable(`something else answered, with HTTP ${status}`);

    if (status === 401 && !this.connection.token) {
      const { url } = this.connection;
      const hint = `Run \`halctl login ${url}\`, or give --token or HAL_TOKEN.`;
      return new HalError('unauthorized', `There is no token for ${url}.`, hint);
    }
    return new Failure(refusal.data.error, EXIT.refused);
  }

  private unreachable(cause: string, hint?: string): HalError {
    const message = `Cannot reach the supervisor at ${this.connection.url}: ${cause}.`;
    return new HalError('unreachable', message, hint);
  }

  private networkFailure(cause: unknown): HalError {
    if (isCertificateFailure(cause)) return this.unreachable(messageOf(cause), TRUST_AUTHORITY);
    if (codeOf(cause) === 'ECONNREFUSED') return this.unreachable('nothing listens there');

    const mayBeScheme = /^(ERR_SSL|EPROTO|ECONNRESET)/.test(codeOf(cause) ?? '');
    return this.unreachable(codeOf(cause) ?? messageOf(cause), mayBeScheme ? CHECK_SCHEME : undefined);
  }

  private silence(method: ApiRequest['method']): HalError {
    const doubt = method === 'GET' ? '' : ' The command may still take effect: see `halctl status`.';
    return this.unreachable('it did not answer in time', `Check its log and the network.${doubt}`);
  }

  private notUnderstood(): HalError {
    return new HalError(
      'internal',
      `The answer from ${this.connection.url} is not one that this halctl understands.`,
      'Check that the address is a supervisor, and that halctl is as new as it is.',
    );
  }
}
