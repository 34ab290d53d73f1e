import * as z from 'zod';

const delayMs = z.number().optional();
/** How often a failure is served before the next step. For ever, if absent. */
const times = z.number().optional();
/** `input` leaves out the cached tokens, as opencode does. */
const Usage = z.strictObject({ input: z.number(), output: z.number(), cached: z.number() }).partial();

/** Text, which ends the turn. */
const TextStep = z.strictObject({ text: z.string(), usage: Usage.optional(), delayMs });

/** One tool call. opencode runs it and calls the model again. */
const ToolStep = z.strictObject({
  tool: z.string(),
  args: z.record(z.string(), z.unknown()).optional(),
  text: z.string().optional(),
  usage: Usage.optional(),
  delayMs,
});

const ErrorStep = z.strictObject({
  status: z.number(),
  body: z.unknown().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  times,
  delayMs,
});

/** A stream that stays open and silent, after `text` if there is one. */
const HangStep = z.strictObject({ hang: z.literal(true), text: z.string().optional(), times, delayMs });

const SingleStep = z.union([TextStep, ToolStep, ErrorStep, HangStep]);

/** What the model does when it is called. `loop` repeats its step for ever. */
export const Step = z.union([SingleStep, z.strictObject({ loop: SingleStep })]);

export type Step = z.infer<typeof Step>;
export type SingleStep = z.infer<typeof SingleStep>;
export type AnswerStep = z.infer<typeof TextStep | typeof ToolStep>;
export type ErrorStep = z.infer<typeof ErrorStep>;

function errorStep(status: number, code: string, message: string, headers?: ErrorStep['headers']): ErrorStep {
  return { status, headers, body: { error: { message, type: code, code } } };
}

/** Failures as providers word them. Spread one to add a count: `{ ...errors.rateLimit, times: 2 }`. */
export const errors = {
  unauthorized: errorStep(401, 'invalid_api_key', 'The API key is not valid.'),
  rateLimit: errorStep(429, 'rate_limit_exceeded', 'Rate limit reached.', { 'retry-after': '1' }),
  server: errorStep(500, 'server_error', 'The server had an error.'),
  overflow: errorStep(400, 'context_length_exceeded', 'The prompt is too long for this model.'),
  quota: errorStep(429, 'insufficient_quota', 'The account has no quota left.'),
};
