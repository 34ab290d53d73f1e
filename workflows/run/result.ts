import { checks, type ChecksOutcome } from '../checks/workflow.js';
import { runChild } from '../children.js';
import { fenceOf } from '../fence.js';
import { readRun } from '../run-view.js';
import { step, type Refusal } from '../steps.js';
import { showDetails } from '../visibility.js';
import { askPerson, type RunContext, type RunResult } from './context.js';
import { isRollingBack } from './decide.js';
import { prepareWorkspace } from './workspace.js';

/** A run that has not begun waits for a person to mend these, so that its goal need not be typed again. */
const MENDABLE = ['snapshot_failed', 'checkout_failed', 'setup_failed'] as const;
const ABOUT_FILES = [
  'checkout_failed',
  'looks_secret',
  'personal_content',
  'unknown_request',
  'setup_failed',
  'bad_directory',
  'directory_locked',
] as const;

export async function runChecks(context: RunContext): Promise<ChecksOutcome> {
  const { view, fence, memory } = context;
  const isRejected = isRollingBack(view);
  // A run with no session has not been through the stages before.
  if (view.checksOnly && !isRejected && !(await prepareWorkspace(context))) return { status: 'interrupted' };

  const title =
    memory.lastFailure === null ? 'Check the result' : `Check the result again, after ${memory.lastFailure}`;
  showDetails('Its result is being checked.');
  const { checkRetries, maxPrompts } = view.policy;
  const input = {
    fence,
    counters: memory.counters,
    limits: { checkRetries, maxPrompts },
    hasSession: view.session !== null,
    isRejected,
  };
  const outcome = await runChild(checks, { number: ++memory.children, title }, input);

  if (outcome.status === 'sentBack')
    [memory.counters, memory.lastFailure] = [outcome.counters, `${outcome.check} failed: ${outcome.summary}`];
  return outcome;
}

export async function recordResult({ fence }: RunContext, summary: string): Promise<void> {
  await step(`Record the run as done${summary && ` (${summary})`}`).completeRun(fence);
}

export function resultOf({ view: { state, outcome } }: RunContext): RunResult {
  showDetails(`The run is ${state}.`);
  return { state, ...outcome };
}

/** No step fails in silence: the run ends if it never began, and else waits for a person. */
export async function onRefusal(
  { mailbox, view, fence }: RunContext,
  { is, explanation }: Refusal,
): Promise<void> {
  if (is('superseded')) return;
  if (!MENDABLE.some(is) && !view.session)
    return step(`Fail the run. ${explanation}`).failRun(fence, 'start_failed', explanation);

  // The step may have ended a turn before it failed.
  const { turnId } = fenceOf(fence, await readRun(mailbox, fence));
  const reason = is('snapshot_failed') ? 'snapshot_failed' : ABOUT_FILES.some(is) ? 'blocked' : 'provider';
  await askPerson({ ...fence, turnId }, { state: 'waiting', reason, detail: explanation });
}
