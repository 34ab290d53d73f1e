import type * as z from 'zod';
import { HalError } from '../../../protocol/errors.js';
import { oneLine } from '../../../protocol/text.js';

/** The first call for a directory sets it up, which can include installing the user's plugins. */
export const CALL_TIMEOUT_MS = 120_000;
export const INTERRUPT_TIMEOUT_MS = 15_000;

/** opencode carries on if a plugin fails to load, and the project's permissions would go unenforced. */
export function pluginMissing(): HalError {
  return new HalError('harness_failed', "opencode has not loaded Hal's plugin.");
}

export function noResponse(): HalError {
  return new HalError('harness_restarting', 'opencode did not answer.');
}

export function parseResponse<Value>(schema: z.ZodType<Value>, status: number, body: unknown): Value {
  if (status >= 300) {
    const output = oneLine(JSON.stringify(body ?? ''), 300);
    throw new HalError('harness_failed', `opencode answered with HTTP status ${status}: ${output}.`);
  }
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  throw new HalError(
    'harness_failed',
    `opencode's answer has an unknown shape: ${oneLine(parsed.error.message, 300)}.`,
  );
}
