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

export const HANG: Behaviour = () => ({ hang: true });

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

/** The nth behaviour for the nth session that calls. The last one repeats. */
export function bySession(...behaviours: Behaviour[]): Behaviour {
  const sessions: unknown[] = [];
  return (call) => {
    if (!sessions.includes(call.sessionId)) sessions.push(call.sessionId);
    return behaviours[Math.min(sessions.indexOf(call.sessionId), behaviours.length - 1)]?.(call);
  };
}

/** Fills the context of `scripted/tiny`, so that opencode compacts and goes on. */
export const COMPACT = {
  tool: 'bash',
  args: { command: 'true', description: 'Nothing' },
  usage: { input: 19_000 },
};

export function isHandoverPrompt({ lastUserText }: ModelCall) {
  return lastUserText.startsWith('It is time to hand over');
}

/** The nth step for the nth call, and then a stop. */
export function byCall(...steps: Step[]): Behaviour {
  const remaining = [...steps];
  return () => remaining.shift() ?? { text: 'Stopping here.' };
}
