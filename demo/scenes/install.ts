import { shellLine, shellQuote } from '../../platform/shell.js';
import {
  approvalDecided,
  envReady,
  jobStarted,
  manualRequired,
  runStarted,
} from '../../protocol/events/index.js';
import { on } from '../narration.js';
import { finish, ROOT, type Scene, write } from './scene.js';

const GOAL = 'Write the release notes.';
const TOOL = 'notes-lint';

/** It passes a file that has a heading. Like any tool, it is also asked for its version. */
const SCRIPT = ['#!/bin/sh', 'grep -q "^# " -- "$1"'];

export const install: Scene = {
  title: 'A node lacks a tool',
  project: 'ai-os-launcher',
  node: 'second',
  dependsOn: [ROOT],
  files: { 'README.md': '# Release\n' },
  manifest: (toolFolder) => {
    const program = shellQuote(`${toolFolder}/${TOOL}`);
    return {
      tools: [TOOL],
      env_vars: { PATH: toolFolder },
      install: { [TOOL]: `${shellLine(['printf', '%s\\n', ...SCRIPT])} > ${program} && chmod +x ${program}` },
    };
  },
  goal: GOAL,
  verify: `${TOOL} NOTES.md`,
  model: 'scripted/big',
  turns: [
    {
      cue: GOAL,
      steps: [
        write('NOTES.md', '# Version 1.0\n\nThe first release.\n'),
        ...finish('Add the release notes', 'The notes are written.'),
      ],
    },
  ],
  narration: [
    on(
      manualRequired,
      ({ reason, command }) =>
        `The manifest is not met. ${reason}. Hal asks an admin to approve:\n      ${command}`,
    ),
    on(runStarted, () => "Hal starts the run, which is queued until the node's environment is ready."),
    on(approvalDecided, ({ state }) =>
      state === 'approved'
        ? "The tour approves the install through the REST API, in the admin's place."
        : undefined,
    ),
    on(jobStarted, (_, ordinal) => (ordinal === 1 ? 'The node runs that very command.' : undefined)),
    on(envReady, () => 'The node checks again and finds the tool, so the run starts by itself.'),
  ],
};
