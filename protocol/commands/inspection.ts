import * as z from 'zod';
import { CheckOutcome, describeDiffSize, Diff, Transcript } from '../records/work.js';
import type { Cell } from '../cards.js';
import { formatTime, shortCommit } from '../format.js';
import type { TranscriptEntry } from '../turns.js';
import { defineCommand, target } from './definition.js';

function warning(applies: boolean, text: string): Cell[] {
  return applies ? [{ text, tone: 'attention' }] : [];
}

function entryText({ at, role, text }: TranscriptEntry): string {
  // Indented, so that a session's output cannot be mistaken for the start of another entry.
  return `${formatTime(at)} ${role}\n${text.trimEnd().replace(/^(?=.)/gm, '  ')}\n`;
}

export const transcriptCommand = defineCommand({
  name: 'transcript',
  summary: 'Show what a session said and did, with secrets masked.',
  access: 'operator',
  route: { method: 'GET', path: '/sessions/{target}/transcript', status: 200 },
  usage: { positionals: ['target'], examples: ['transcript app', 'transcript app --tail 10'] },
  args: z.strictObject({
    target,
    tail: z.coerce.number().int().min(1).optional().describe('Only the newest so many entries'),
  }),
  result: Transcript.extend({ project: z.string(), runId: z.string().nullable(), sessionId: z.string() }),
  view: ({ project, sessionId, entries, total, truncated }) => ({
    title: `Session ${sessionId} on ${project}`,
    notes: [
      ...(total === 0 ? ['Nothing has been said yet.'] : []),
      ...(entries.length < total ? [`The newest ${entries.length} of ${total} entries.`] : []),
      ...warning(truncated, 'The transcript is too long to send whole, and was cut.'),
    ],
    preformatted: entries.map(entryText).join('\n'),
  }),
});

export const diffCommand = defineCommand({
  name: 'diff',
  summary: 'Show what a run has changed since its first snapshot, with secrets masked.',
  access: 'operator',
  route: { method: 'GET', path: '/sessions/{target}/diff', status: 200 },
  usage: { positionals: ['target'], examples: ['diff app', 'diff app | git apply --check'] },
  args: z.strictObject({ target }),
  result: Diff.extend({ project: z.string(), runId: z.string() }),
  view: ({ project, runId, size, patch, truncated, masked }) => ({
    title: `Run ${runId} on ${project}: ${describeDiffSize(size)}`,
    notes: [
      ...warning(truncated, 'The patch is too long to send whole, and was cut. The figures count all of it.'),
      ...warning(masked, 'Secrets in the patch are masked, so it differs from the files.'),
    ],
    preformatted: patch,
  }),
});

export const checksCommand = defineCommand({
  name: 'checks',
  summary: "Show what each of a run's checks said, newest first.",
  access: 'viewer',
  route: { method: 'GET', path: '/sessions/{target}/checks', status: 200 },
  usage: { positionals: ['target'], examples: ['checks app'] },
  args: z.strictObject({ target }),
  result: z.object({
    project: z.string(),
    runId: z.string(),
    checks: z.array(CheckOutcome).describe('The newest 100'),
  }),
  view: ({ project, runId, checks }) => ({
    title: `Checks of run ${runId} on ${project}`,
    notes: checks.length === 0 ? ['No check has ended yet.'] : [],
    fields: checks.map(({ check, passed, summary, commit }) => ({
      label: check,
      value: { text: `${summary}, at ${shortCommit(commit)}`, tone: passed ? 'good' : 'bad' },
    })),
    preformatted: checks[0]?.feedback ?? undefined,
  }),
});
