import { runResumed, sessionIdle } from '../../protocol/events/index.js';
import { on } from '../narration.js';
import { finish, ROOT, type Scene, testFile, write } from './scene.js';

const GOAL = 'Write slugify().';

const HALF = `export const slugify = (title) => title.toLowerCase();\n`;
const WHOLE = `export const slugify = (title) => title.toLowerCase().match(/[a-z0-9]+/g)?.join('-') ?? '';\n`;

export const stall: Scene = {
  title: 'A session stalls halfway',
  project: 'ai-os-l0',
  node: 'first',
  dependsOn: [ROOT],
  files: {
    'slugify.test.mjs': testFile('slugify.mjs', ['slugify'], {
      "slugify('Hal')": 'hal',
      "slugify('Open the doors, Hal!')": 'open-the-doors-hal',
    }),
  },
  goal: GOAL,
  verify: 'node --test',
  model: 'scripted/big',
  turns: [
    { cue: GOAL, steps: [write('slugify.mjs', HALF), { text: 'Lower case works. Shall I go on?' }] },
    {
      cue: 'Continue from where you stopped',
      steps: [write('slugify.mjs', WHOLE), ...finish('Add slugify', 'slugify() is written.')],
    },
  ],
  narration: [
    on(sessionIdle, ({ turn }) =>
      turn?.report.status === 'in_progress'
        ? `The session stops with the work unfinished: "${turn.report.summary}"`
        : undefined,
    ),
    on(runResumed, ({ cause }) =>
      cause === 'idle'
        ? 'It has stayed idle, so Hal resumes it. (Outside the demo, Hal waits five minutes.)'
        : undefined,
    ),
  ],
};
