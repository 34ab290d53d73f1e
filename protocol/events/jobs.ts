import * as z from 'zod';
import { defineEvent } from './definition.js';

export const jobStarted = defineEvent({
  type: 'job.started',
  meaning: 'A job began on a node.',
  data: z.object({ jobId: z.string(), command: z.string(), wakesSession: z.boolean().optional() }),
  describe: ({ command }) => command,
});

export const JobEnd = z.object({
  jobId: z.string(),
  outcome: z.enum(['exited', 'timed_out', 'stalled', 'cancelled', 'lost']).catch('lost'),
  exitCode: z.number().nullable(),
  /** The last part of what the job printed. */
  output: z.string(),
});
export type JobEnd = z.infer<typeof JobEnd>;

export function describeJobEnd({ outcome, exitCode }: JobEnd): string {
  return {
    exited: `exited with status ${exitCode}`,
    timed_out: 'ran out of time',
    stalled: 'was stopped, as it printed nothing and used no CPU for too long',
    cancelled: 'was cancelled',
    lost: 'was lost: its process is gone and left no exit status',
  }[outcome];
}

export const jobFinished = defineEvent({
  type: 'job.finished',
  meaning: 'A job ended, ran out of time, stalled, was cancelled, or was lost to a reboot.',
  data: JobEnd,
  describe: describeJobEnd,
});
