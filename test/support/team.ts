import type { ModelCall, Step } from '../../demo/model/index.js';
import type { Behaviour } from './model.js';

export function roleIn({ systemText }: ModelCall) {
  return /You work in the role "(.+?)"/.exec(systemText)?.[1] ?? 'none';
}

export function byRole(behaviours: Record<string, Behaviour>): Behaviour {
  return (call) => behaviours[roleIn(call)]?.(call);
}

export function delegate(role: string, task: string, more: object = {}): Step {
  return { tool: 'hal_delegate', args: { role, task, ...more } };
}

/** Takes the steps in its first turn, and ends each turn by repeating all that it has been told since. */
export function leading(...steps: Step[]): Behaviour {
  return ({ userTexts: [, ...told], toolResults }) =>
    (told.length === 0 && steps[toolResults]) || { text: told.join('\n') || 'Waiting.' };
}

/** A guest's status line is not where REPORT_DONE writes. */
export const TELL_DONE: Step = { tool: 'hal_report', args: { status: 'done', summary: 'Built.' } };

export function verdict(given: 'pass' | 'reject', findings: string): Step {
  return { tool: 'hal_verdict', args: { verdict: given, findings } };
}
