import * as z from 'zod';

export const REPORT_STATUSES = ['in_progress', 'task_done', 'done', 'blocked'] as const;

export const Report = z.object({
  status: z.enum(REPORT_STATUSES).catch('in_progress'),
  summary: z.string(),
});
export type Report = z.infer<typeof Report>;

/** Why a turn failed. A cause from a newer node counts as `provider`. */
export const ErrorCause = z
  .enum([
    'stalled',
    'looping',
    'rate_limit',
    'provider',
    'context_overflow',
    'auth',
    'quota',
    'usage_limit',
    'model_unavailable',
    'bad_history',
    'rejected',
    'harness_crash',
  ])
  .catch('provider');
export type ErrorCause = z.infer<typeof ErrorCause>;

/** What a usage limit holds: one model, all of a provider's, or all of a harness that has only one provider. */
export const LimitScope = z.enum(['model', 'provider', 'harness']).catch('provider');
export type LimitScope = z.infer<typeof LimitScope>;

export const TurnError = z.object({
  cause: ErrorCause,
  message: z.string(),
  /** How long the provider asked to wait before a retry. */
  retryAfterMs: z.number().optional(),
  /** When a usage limit ends, if the provider has said. */
  resetsAt: z.string().optional(),
  scope: LimitScope.optional(),
  /** The model that has met a usage limit, which a run on its harness's default does not know otherwise. */
  model: z.string().optional(),
});
export type TurnError = z.infer<typeof TurnError>;

/** How a turn ended, as its node saw it. */
export const Turn = z.object({
  id: z.string(),
  /** The request keys of the prompts that the turn covers. Empty if a person prompted directly in the harness. */
  prompts: z.array(z.string()),
  report: Report,
  /** The git tree after the session's latest change to a file, or null if it has made none. A new one is progress. */
  tree: z.string().nullable(),
  error: TurnError.nullable(),
  interruptedBy: z.enum(['hal', 'person']).catch('person').nullable(),
});
export type Turn = z.infer<typeof Turn>;

export const TranscriptEntry = z.object({
  at: z.string(),
  role: z.enum(['user', 'assistant', 'tool']).catch('assistant'),
  text: z.string(),
  status: z.enum(['running', 'passed', 'failed']).optional().describe("Of a tool's call"),
});
export type TranscriptEntry = z.infer<typeof TranscriptEntry>;
