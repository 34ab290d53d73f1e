import * as z from 'zod';
import { plural } from '../text.js';
import { TranscriptEntry } from '../turns.js';

export const DiffSize = z.object({ files: z.number(), insertions: z.number(), deletions: z.number() });
export type DiffSize = z.infer<typeof DiffSize>;

export function describeDiffSize({ files, insertions, deletions }: DiffSize): string {
  return files === 0 ? 'no changes' : `${plural(files, 'file')}, +${insertions} -${deletions}`;
}

export const WorkSummary = DiffSize.extend({
  commits: z
    .array(z.object({ id: z.string(), title: z.string() }))
    .default([])
    .describe('The newest 100, oldest first'),
  cautions: z.array(z.string()).default([]).describe('Changes to what verify runs, and tests that are gone'),
});
export type WorkSummary = z.infer<typeof WorkSummary>;

export const Diff = z.object({
  size: DiffSize.describe('Of the whole diff, even if the patch is cut'),
  patch: z.string(),
  truncated: z.boolean().describe('Whether the end of the patch is left out'),
  masked: z.boolean().describe('Whether a secret in the patch was masked'),
});
export type Diff = z.infer<typeof Diff>;

export const Transcript = z.object({
  entries: z.array(TranscriptEntry).describe('Oldest first'),
  total: z.number().describe('How many entries the session has'),
  truncated: z.boolean().describe('Whether older entries, or the end of a long one, did not fit'),
});
export type Transcript = z.infer<typeof Transcript>;

export const Intervention = z.object({
  kind: z.enum(['resume', 'handover', 'failed_check']),
  cause: z.string().describe('For a failed check, its name'),
  count: z.number(),
});
export type Intervention = z.infer<typeof Intervention>;

export const CheckOutcome = z.object({
  check: z.string(),
  passed: z.boolean(),
  summary: z.string(),
  feedback: z.string().nullable().describe('What the session was told, if it did not pass'),
  commit: z.string(),
});
export type CheckOutcome = z.infer<typeof CheckOutcome>;
