import { createOpencodeClient, type OpencodeClient } from '@opencode-ai/sdk/v2/client';
import type { z } from 'zod';
import { setAwakeTimeout } from '../../../../platform/awake-clock.js';
import { CALL_TIMEOUT_MS, noResponse, parseResponse } from '../responses.js';
import { authorizationOf, type RunningOpencode } from '../version-adapter.js';
import { BrokenConfigs, ConfigError } from './broken-configs.js';

interface Reply {
  data?: unknown;
  error?: unknown;
  response?: Response;
}

export type Call = (client: OpencodeClient, options: { signal: AbortSignal }) => Promise<Reply>;

/** The HTTP client for one opencode 1 process: adds timeouts, validates responses, and throws `HalError`. */
export class OpencodeApi {
  readonly client: OpencodeClient;
  private readonly brokenConfigs: BrokenConfigs;

  constructor(readonly process: RunningOpencode) {
    this.client = createOpencodeClient({ baseUrl: process.url, headers: authorizationOf(process) });
    this.brokenConfigs = new BrokenConfigs(process.replace);
  }

  async read<Value>(schema: z.ZodType<Value>, call: Call): Promise<Value> {
    const { status, body } = await this.send(call, CALL_TIMEOUT_MS);
    return parseResponse(schema, status, body);
  }

  async readIfPresent<Value>(
    schema: z.ZodType<Value>,
    call: Call,
    timeoutMs: number = CALL_TIMEOUT_MS,
  ): Promise<Value | undefined> {
    const { status, body } = await this.send(call, timeoutMs);
    return status === 404 ? undefined : parseResponse(schema, status, body);
  }

  private async send(call: Call, timeoutMs: number): Promise<{ status: number; body: unknown }> {
    const limit = new AbortController();
    const cancelTimer = setAwakeTimeout(() => limit.abort(), timeoutMs);
    const reply = await call(this.client, { signal: limit.signal }).catch(() => undefined);
    cancelTimer();

    if (!reply?.response) throw noResponse();
    const configError = ConfigError.safeParse(reply.error);
    if (configError.success) throw await this.brokenConfigs.explain(configError.data);
    return { status: reply.response.status, body: reply.response.ok ? reply.data : reply.error };
  }
}
