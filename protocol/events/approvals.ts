import * as z from 'zod';
import { ApprovalState } from '../records/index.js';
import { defineEvent } from './definition.js';

export const Ask = z.object({
  askId: z.string(),
  kind: z.enum(['permission', 'question']).catch('permission'),
  subject: z.string(),
  detail: z.string(),
  options: z.array(z.string()).optional(),
  /** Equal for two identical asks, even if `subject` is truncated or masked. */
  fingerprint: z.string(),
  /** A permission rule sends it to the approver role first. */
  forApprover: z.boolean().optional(),
});
export type Ask = z.infer<typeof Ask>;

export const sessionAsked = defineEvent({
  type: 'session.asked',
  meaning: 'A session waits for a permission or an answer.',
  data: Ask,
  describe: ({ subject }) => subject,
});

export const askClosed = defineEvent({
  type: 'session.ask_closed',
  meaning: 'A session no longer waits on an ask: it was answered, or its turn ended.',
  data: z.object({ askId: z.string() }),
});

export const toolDenied = defineEvent({
  type: 'tool.denied',
  meaning: "A project's permissions or a run's role denied a tool call.",
  data: z.object({ subject: z.string(), role: z.string().optional() }),
  describe: ({ subject, role }) => (role === undefined ? subject : `${subject} (by the role ${role})`),
});

export const approvalRequested = defineEvent({
  type: 'approval.requested',
  meaning: 'Something waits for a person.',
  data: z.object({ approvalId: z.string(), kind: z.string(), subject: z.string() }),
  describe: ({ approvalId, kind, subject }) => `${approvalId} (${kind}): ${subject}`,
});

export const approvalDecided = defineEvent({
  type: 'approval.decided',
  meaning: 'An approval was approved, denied, answered or withdrawn.',
  data: z.object({ approvalId: z.string(), state: ApprovalState, by: z.string().nullable() }),
  describe: ({ approvalId, state, by }) => `${approvalId} ${state}${by === null ? '' : ` by ${by}`}`,
});
