import { runStarted } from '../../protocol/events/index.js';
import { on } from '../narration.js';
import { finish, ROOT, type Scene, testFile, write } from './scene.js';

const GOAL = 'Name the interface version.';

export const beginning: Scene = {
  title: 'A person starts the first project',
  project: ROOT,
  node: 'first',
  dependsOn: [],
  files: { 'version.test.mjs': testFile('version.mjs', ['VERSION'], { VERSION: 1 }) },
  goal: GOAL,
  verify: 'node --test',
  model: 'scripted/big',
  turns: [
    {
      cue: GOAL,
      steps: [
        write('version.mjs', 'export const VERSION = 1;\n'),
        ...finish('Add the version', 'The interface is at version 1.'),
      ],
    },
  ],
  narration: [on(runStarted, () => 'The tour starts this run. Hal starts all the others.')],
};
