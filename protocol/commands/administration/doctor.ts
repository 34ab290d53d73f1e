import * as z from 'zod';
import type { Cell, Tone } from '../../cards.js';
import { pageOf } from '../../records/index.js';
import { defineCommand, optionalPaging } from '../definition.js';

export const Diagnosis = z.object({
  check: z.enum([
    'temporal',
    'alerts',
    'channels',
    'tokens',
    'transport',
    'node',
    'harness',
    'providers',
    'clock',
    'version',
  ]),
  subject: z.string().nullable().describe('Such as a node or a channel'),
  status: z.enum(['pass', 'note', 'fail']).describe('A note is worth knowing, and fails nothing'),
  detail: z.string(),
  hint: z.string().nullable().describe('The fix'),
});
export type Diagnosis = z.infer<typeof Diagnosis>;

export const doctorCommand = defineCommand({
  name: 'doctor',
  summary:
    'Examine Temporal, the nodes, the channels, the tokens and the connections, and give the fix for each fault.',
  access: 'admin',
  fleetWide: true,
  route: { method: 'GET', path: '/doctor', status: 200 },
  usage: { positionals: [], examples: ['doctor'] },
  args: z.strictObject(optionalPaging),
  result: pageOf(Diagnosis),
  view: ({ items }) => {
    const withStatus = (status: Diagnosis['status']): Diagnosis[] =>
      items.filter((item) => item.status === status);
    const failed = new Set(withStatus('fail').map(({ check }) => check));
    const passed = new Set(withStatus('pass').flatMap(({ check }) => (failed.has(check) ? [] : check)));
    return {
      notes: [
        ...withStatus('fail').flatMap((item) => diagnosisLines(item, 'bad')),
        ...withStatus('note').flatMap((item) => diagnosisLines(item, 'attention')),
        { text: `In order: ${[...passed].join(', ') || 'nothing'}.`, tone: 'good' },
      ],
    };
  },
  passed: ({ items }) => items.every(({ status }) => status !== 'fail'),
});

function diagnosisLines({ check, subject, status, detail, hint }: Diagnosis, tone: Tone): Cell[] {
  const heading = [status.toUpperCase(), check, subject].filter(Boolean).join(' ');
  return [{ text: `${heading}: ${detail}`, tone }, ...(hint === null ? [] : [`  Fix: ${hint}`])];
}
