import type { ModelCall, Step } from '../../demo/model/index.js';
import { GIT_IDENTITY } from './repository.js';

export type Behaviour = (call: ModelCall) => Step | undefined | Promise<Step | undefined>;

export const COMMIT = `git add --all && git ${GIT_IDENTITY} commit --quiet --message Work`;

export function shell(command: string): Step {
  return { tool: 'bash', args: { command, description: 'A command' } };
}

export function setStatus(status: string, file = 'PROGRESS.md') {
  return `echo 'Status: ${status}' > .context/${file}`;
}

export const REPORT_DONE = shell(setStatus('done'));

/** A shell command that waits until the test makes a file. */
export function awaitFile(path: string) {
  return `until [ -e '${path}' ]; do sleep 0.05; done`;
}

/** Takes the steps of the nth list after the nth prompt of a session, and then stops. The last list repeats. */
export function byPrompt(...turns: Step[][]): Behaviour {
  return ({ userTexts, toolResults }) => {
    const steps = turns[Math.min(userTexts.length, turns.length) - 1] ?? [];
    return steps[toolResults] ?? { text: 'Stopping here.' };
  };
}
