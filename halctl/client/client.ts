import type { IncomingMessage } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import pRetry from 'p-retry';
import * as z from 'zod';
import { isCertificateFailure } from '../../platform/certificates.js';
import { describeRoute } from '../../platform/proxy/rules.js';
import { establishTrust, type TlsOptions } from '../../platform/supervisor-trust.js';
import { VERSION } from '../../platform/version.js';
import { API_PREFIX, type Command, type Input } from '../../protocol/commands/index.js';
import { codeOf, HalError, messageOf, Refusal } from '../../protocol/errors.js';
import { EXIT, CommandError } from '../errors.js';
import type { Connection } from './connection.js';
import { sendHttpRequest } from './http.js';
import { type ApiRequest, buildRequest } from './request.js';
import { jsonIn } from '../../protocol/input/json.js';

export interface Timeouts {
  /** The timeout of a GET. Other methods get three times as long, because they may wait for a node. */
  responseMs: number;
  firstRetryMs: number;
  /** How long a ReconnectingClient keeps retrying an unreachable supervisor. */
  maxOutageMs: number;
}

const DEFAULT_TIMEOUTS: Timeouts = { responseMs: 10_000, firstRetryMs: 100, maxOutageMs: 5 * 60_000 };

/** A stream that is silent for this long is assumed to have lost its connection. */
const STREAM_IDLE_TIMEOUT_MS = 5 * 60_000;

export interface ApiResponse<Result> {
  result: Result;
  /** The JSON as received, including fields that this version does not know. --json prints this. */
  raw: unknown;
}

const CERTIFICATE_HINT =
  "For the supervisor's own certificate, give the pin from its log: `halctl login URL --pin PIN`, or HAL_PIN. For a private authority, name its certificate in NODE_EXTRA_CA_CERTS.";
const SCHEME_HINT =
  'Check that it runs. A supervisor that listens only on loopback, with no server.tls, takes only http://.';

export class Client {
  private tls: TlsOptions | undefined;

  constructor(
    private readonly connection: Connection,
    readonly timeouts: Timeouts = DEFAULT_TIMEOUTS,
  ) {}

  async call<Result>(command: Command<z.ZodObject, Result>, input: Input): Promise<ApiResponse<Result>> {
    const request = buildRequest(command.route, input);
    const text = await pRetry(() => this.send(request, readText, command.takesMs), {
      retries: 2,
      minTimeout: this.timeouts.firstRetryMs,
      // Shorter than one timeout, so that a request that timed out is not retried.
      maxRetryTime: this.timeouts.responseMs / 2,
      shouldRetry: ({ error }) => CommandError.from(error).retryable,
    });
    return this.decode(text, command.result);
  }

  /** The timeout covers only the response headers, not the stream. */
  async openStream(request: ApiRequest, contentType: string = 'text/event-stream'): Promise<IncomingMessage> {
    return this.send(request, async (response) => {
      if (response.headers['content-type']?.startsWith(contentType))
        return response.setTimeout(STREAM_IDLE_TIMEOUT_MS, () => response.destroy());
      response.destroy();
      throw this.invalidResponseError();
    });
  }

  decode<Result>(text: string, schema: z.ZodType<Result>): ApiResponse<Result> {
    const raw = jsonIn(text);
    const parsed = schema.safeParse(raw);
    if (!parsed.success) throw this.invalidResponseError();
    return { result: parsed.data, raw };
  }

  private async send<Value>(
    request: ApiRequest,
    read: (response: IncomingMessage) => Promise<Value>,
    timeoutMs: number = this.timeouts.responseMs * (request.method === 'GET' ? 1 : 3),
  ): Promise<Value> {
    const { url, token, pin } = this.connection;
    const { method, path, body } = request;
    const headers = {
      ...request.headers,
      'user-agent': `halctl/${VERSION}`,
      ...(token && { authorization: `Bearer ${token}` }),
    };

    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), timeoutMs);
    try {
      this.tls ??= await establishTrust(url, { pin }, timeout.signal);
      const response = await sendHttpRequest(
        url + API_PREFIX + path,
        { ...this.tls, method, headers, signal: timeout.signal },
        body,
      );
      const { statusCode = 0 } = response;
      if (statusCode >= 300) throw this.httpError(statusCode, await readText(response));
      return await read(response);
    } catch (error) {
      if (error instanceof CommandError || error instanceof HalError) throw error;
      throw timeout.signal.aborted ? this.timeoutError(method) : this.networkError(error);
    } finally {
      clearTimeout(timer);
    }
  }

  private httpError(status: number, text: string): Error {
    const parsed = Refusal.safeParse(jsonIn(text));
    if (!parsed.success) return this.unreachable(`something else answered, with HTTP ${status}`);

    if (status === 401 && !this.connection.token) {
      const { url } = this.connection;
      const hint = `Run \`halctl login ${url}\`, or give --token or HAL_TOKEN.`;
      return new HalError('unauthorized', `There is no token for ${url}.`, hint);
    }
    return new CommandError(parsed.data.error, EXIT.failed);
  }

  private unreachable(cause: string, hint?: string): HalError {
    const message = `Cannot reach the supervisor at ${describeRoute(this.connection.url)}: ${cause}.`;
    return new HalError('unreachable', message, hint);
  }

  private networkError(cause: unknown): HalError {
    if (isCertificateFailure(cause)) return this.unreachable(messageOf(cause), CERTIFICATE_HINT);
    if (codeOf(cause) === 'ECONNREFUSED') return this.unreachable('nothing listens there');

    const mayBeTls = /^(ERR_SSL|EPROTO|ECONNRESET)/.test(codeOf(cause) ?? '');
    return this.unreachable(codeOf(cause) ?? messageOf(cause), mayBeTls ? SCHEME_HINT : undefined);
  }

  private timeoutError(method: ApiRequest['method']): HalError {
    const caveat = method === 'GET' ? '' : ' The command may still take effect: see `halctl status`.';
    return this.unreachable('it did not answer in time', `Check its log and the network.${caveat}`);
  }

  private invalidResponseError(): HalError {
    return new HalError(
      'internal',
      `The answer from ${this.connection.url} is not one that this halctl understands.`,
      'Check that the address is a supervisor, and that halctl is as new as it is.',
    );
  }
}
