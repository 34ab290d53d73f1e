import { jobFinished, jobStarted, sessionBusy } from '../../protocol/events/index.js';
import { on } from '../narration.js';
import { finish, ROOT, type Scene, testFile, write } from './scene.js';

const GOAL = 'Write isLeapYear().';
const HARD_CASE = 'isLeapYear(1900)';

/** Which of the run's jobs verifies its base, after the first failure. */
const AT_BASE = 2;

const WRONG = `export const isLeapYear = (year) => year % 4 === 0;\n`;
const RIGHT = `export const isLeapYear = (year) => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);\n`;

export const repair: Scene = {
  title: 'A session reports done too soon',
  project: 'ai-os-l2',
  node: 'second',
  dependsOn: [ROOT],
  files: {
    'calendar.test.mjs': testFile('calendar.mjs', ['isLeapYear'], {
      'isLeapYear(2024)': true,
      'isLeapYear(2000)': true,
      [HARD_CASE]: false,
    }),
  },
  goal: GOAL,
  verify: 'node --test --test-reporter=tap',
  model: 'scripted/big',
  turns: [
    {
      cue: GOAL,
      steps: [write('calendar.mjs', WRONG), ...finish('Add isLeapYear', 'That was easy.')],
    },
    {
      cue: HARD_CASE,
      steps: [write('calendar.mjs', RIGHT), ...finish('Mind the centuries', '1900 was no leap year.')],
    },
  ],
  narration: [
    on(jobStarted, (_, ordinal) =>
      ordinal === AT_BASE ? 'Hal tries the same at the commit where the run began, in a copy.' : undefined,
    ),
    on(jobFinished, ({ output, exitCode }, ordinal) => {
      if (ordinal === AT_BASE)
        return exitCode === 0
          ? 'It passes there.'
          : 'It fails there too, as isLeapYear() was still to be written.';
      const failedTest = /not ok \d+ - (.*)/.exec(output)?.[1];
      return failedTest && `The test of ${failedTest} fails.`;
    }),
    on(sessionBusy, (_, ordinal) =>
      ordinal > 1 ? "Hal gives the session the tests' output to repair from." : undefined,
    ),
  ],
};
