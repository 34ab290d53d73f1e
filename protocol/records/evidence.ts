import * as z from 'zod';
import { JobEnd } from '../events/jobs.js';
import { Approval, Run } from './index.js';
import { CheckOutcome, Intervention, WorkSummary } from './work.js';

export const ReviewVerdict = z.object({
  role: z.string(),
  runId: z.string(),
  commit: z.string(),
  verdict: z.enum(['pass', 'reject']).nullable().describe('Null if it has given none'),
  findings: z.string().nullable(),
});
export type ReviewVerdict = z.infer<typeof ReviewVerdict>;

export const JobOutcome = z.object({
  purpose: z.enum(['gate', 'setup', 'verify', 'verify_base', 'verify_original', 'teardown', 'session']),
  command: z.string(),
  outcome: JobEnd.shape.outcome.nullable().describe('Null while it runs'),
  exitCode: z.number().nullable(),
});
export type JobOutcome = z.infer<typeof JobOutcome>;

/** Why a run's result can or cannot be trusted. Each list is oldest first. */
export const Evidence = z.object({
  run: Run,
  work: WorkSummary.nullable().describe('Null if it has none, or if its node cannot be asked'),
  jobs: z.array(JobOutcome).describe('The newest 100'),
  checks: z.array(CheckOutcome),
  reviews: z.array(ReviewVerdict),
  interventions: z.array(Intervention),
  messages: z.array(z.object({ by: z.string(), text: z.string() })).describe('What people have injected'),
  decisions: z.array(Approval.pick({ kind: true, subject: true, state: true, decidedBy: true })),
});
export type Evidence = z.infer<typeof Evidence>;
