import type { OpencodeClient } from '@opencode-ai/sdk/v2/client';
import type { z } from 'zod';
import { HalError } from '../../../protocol/errors.js';
import { oneLine } from '../../../protocol/text.js';
import { ConfigError } from './broken-configs.js';
import type { Attachment } from './server.js';

/** The first call for a directory sets it up, which can include installing the user's plugins. */
const CALL_TIMEOUT_MS = 120_000;

interface Reply {
  data?: unknown;
  error?: unknown;
  response?: Response;
}

export type Call = (client: OpencodeClient, options: { signal: AbortSignal }) => Promise<Reply>;

/** Calls to one process of opencode, with a time limit, checked answers, and Hal's errors. */
export class OpencodeApi {
  constructor(
    private readonly attachment: Attachment,
    private readonly timeoutMs: number = CALL_TIMEOUT_MS,
  ) {}

  get instance(): string {
    return this.attachment.instance;
  }

  async read<Value>(schema: z.ZodType<Value>, call: Call): Promise<Value> {
    return parseReply(schema, await this.send(call));
  }

  async readIfPresent<Value>(schema: z.ZodType<Value>, call: Call): Promise<Value | undefined> {
    const reply = await this.send(call);
    return reply.response?.status === 404 ? undefined : parseReply(schema, reply);
  }

  private async send(call: Call): Promise<Reply> {
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), this.timeoutMs);
    const reply = await call(this.attachment.client, { signal: limit.signal }).catch(() => undefined);
    clearTimeout(timer);

    if (!reply?.response) throw new HalError('harness_restarting', 'opencode did not answer.');
    const configError = ConfigError.safeParse(reply.error);
    if (configError.success) throw await this.attachment.brokenConfigs.explain(configError.data);
    return reply;
  }
}

function parseReply<Value>(schema: z.ZodType<Value>, { data, error, response }: Reply): Value {
  if (!response?.ok) {
    const said = oneLine(JSON.stringify(error ?? ''), 300);
    throw new HalError('harness_failed', `opencode answered with HTTP status ${response?.status}: ${said}.`);
  }
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new HalError(
    'harness_failed',
    `opencode's answer has an unknown shape: ${oneLine(parsed.error.message, 300)}.`,
  );
}
