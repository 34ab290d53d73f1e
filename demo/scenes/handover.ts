import {
  runHandover,
  runSnapshot,
  sessionCompacted,
  sessionCreated,
  sessionEnded,
  sessionIdle,
} from '../../protocol/events/index.js';
import { on } from '../narration.js';
import { finish, ROOT, type Scene, testFile, write } from './scene.js';

const GOAL = 'Write sum(), mean() and median().';
const NOTE = 'sum() and mean() are written. Next is median(): sort a copy, by number.';

const SUM = `export const sum = (values) => values.reduce((total, value) => total + value, 0);\n`;
const MEAN = `export const mean = (values) => sum(values) / values.length;\n`;
const MEDIAN = `export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return mean([sorted[Math.floor(middle)], sorted[Math.ceil(middle)]]);
}
`;

/** opencode compacts a session of scripted/tiny after a call of 18,000 tokens. */
const FULL_CONTEXT = { input: 18_500 };

export const handover: Scene = {
  title: 'A session fills its context',
  project: 'ai-os-l1',
  node: 'first',
  dependsOn: [ROOT],
  files: {
    'statistics.test.mjs': testFile('statistics.mjs', ['sum', 'mean', 'median'], {
      'sum([1, 2, 3])': 6,
      'mean([1, 2, 6])': 3,
      'median([10, 1, 4, 2])': 3,
    }),
  },
  goal: GOAL,
  verify: 'node --test',
  model: 'scripted/tiny',
  turns: [
    {
      cue: GOAL,
      steps: [
        { ...write('statistics.mjs', SUM), usage: FULL_CONTEXT },
        { ...write('statistics.mjs', SUM + MEAN), usage: FULL_CONTEXT },
        // Still in its turn when Hal steps in.
        { hang: true },
      ],
    },
    {
      cue: 'hand over',
      steps: [write('.context/PROGRESS.md', `Status: in_progress\n\n${NOTE}\n`), { text: NOTE }],
    },
    {
      cue: NOTE,
      steps: [
        write('statistics.mjs', SUM + MEAN + MEDIAN),
        ...finish('Add sum, mean and median', 'All three are written.'),
      ],
    },
  ],
  narration: [
    on(
      sessionCompacted,
      (_, ordinal) => `The context is full. opencode sums it up, and loses detail (compaction ${ordinal}).`,
    ),
    on(runHandover, ({ cause }) => `Hal begins a handover to a new session (cause: ${cause}).`),
    on(sessionIdle, ({ turn }) => {
      if (turn?.interruptedBy === 'hal') return 'Hal interrupts the turn, to ask for notes.';
      return turn?.report.status === 'in_progress'
        ? `The session signs off: "${turn.report.summary}"`
        : undefined;
    }),
    on(sessionEnded, (_, ordinal) => (ordinal === 1 ? 'Hal stops the session.' : undefined)),
    on(runSnapshot, ({ ref }) =>
      ref.includes('handover') ? `Hal keeps its files and notes in ${ref}.` : undefined,
    ),
    on(sessionCreated, (_, ordinal) =>
      ordinal > 1 ? 'Hal starts a new session, with the goal and the notes.' : undefined,
    ),
  ],
};
