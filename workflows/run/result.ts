import { checks, type ChecksOutcome } from '../checks/workflow.js';
import { runChild } from '../children.js';
import { step } from '../steps.js';
import { showDetails } from '../visibility.js';
import type { RunContext, RunResult } from './context.js';
import { isRollingBack } from './decide.js';
import { prepareWorkspace } from './workspace.js';

export async function runChecks(context: RunContext): Promise<ChecksOutcome> {
  const { view, fence, memory } = context;
  const isRejected = isRollingBack(view);
  // A run with no session has not been through the stages before.
  if (view.checksOnly && !isRejected && !(await prepareWorkspace(context))) return { status: 'interrupted' };

  showDetails('Its result is being checked.');
  const { checkRetries, maxPrompts } = view.policy;
  const input = {
    fence,
    counters: memory.counters,
    limits: { checkRetries, maxPrompts },
    hasSession: view.session !== null,
    isRejected,
  };
  const outcome = await runChild(checks, { number: ++memory.children, title: memory.checksTitle }, input);

  memory.checksTitle = 'Check the result again';
  if (outcome.status === 'sentBack') {
    memory.counters = outcome.counters;
    memory.checksTitle += `, after ${outcome.check} failed: ${outcome.summary}`;
  }
  return outcome;
}

export async function recordResult({ fence }: RunContext, summary: string): Promise<void> {
  await step(`Record the run as done${summary && ` (${summary})`}`).completeRun(fence);
}

export function resultOf({ view: { state, outcome } }: RunContext): RunResult {
  showDetails(`The run is ${state}.`);
  return { state, ...outcome };
}
