import { runStarted } from '../../protocol/events/index.js';
import type { Step } from '../model/index.js';
import { on } from '../narration.js';
import { finish, type Scene, testFile, write } from './scene.js';

const GOAL = 'Put the layers together.';
const LAYERS = ['ai-os-l0', 'ai-os-l1', 'ai-os-l2', 'ai-os-launcher'];

const ROM = `export * from './ai-os-l0/slugify.mjs';
export * from './ai-os-l1/statistics.mjs';
export * from './ai-os-l2/calendar.mjs';
`;

/** The model knows where its parents' work is only from Hal's prompt. */
function fetchLayers(prompt: string): Step[] {
  const parents = prompt.matchAll(/^- (\S+), at commit (\w+)$[^]*?Fetch it with: (.+)$/gm);
  return [...parents].map(([, project, milestone, fetch]) => ({
    tool: 'bash',
    args: {
      command: `${fetch} && git read-tree -u --prefix=${project}/ ${milestone}`,
      description: `Fetch the milestone of ${project}`,
    },
  }));
}

export const assembly: Scene = {
  title: 'The last project builds on all four',
  project: 'ai-os-rom',
  node: 'second',
  dependsOn: LAYERS,
  files: {
    'rom.test.mjs': testFile('rom.mjs', ['slugify', 'median', 'isLeapYear'], {
      "slugify('AI OS')": 'ai-os',
      'isLeapYear(median([1900, 2000, 2100]))': true,
    }),
  },
  goal: GOAL,
  verify: 'node --test rom.test.mjs',
  model: 'scripted/big',
  turns: [
    {
      cue: GOAL,
      steps: (prompt) => [
        ...fetchLayers(prompt),
        write('rom.mjs', ROM),
        ...finish('Put the layers together', 'The ROM has all its layers.'),
      ],
    },
  ],
  narration: [
    on(
      runStarted,
      () => 'All four have new milestones, so Hal starts it, once, and says where to fetch them.',
    ),
  ],
};
