import type { Reason } from '../../protocol/temporal/index.js';
import { fenceOf } from '../fence.js';
import { readRun } from '../run-view.js';
import { type Refusal, step } from '../steps.js';
import { askPerson, type RunContext } from './context.js';

/** A run that has not begun waits for a person to mend these, so that its goal need not be typed again. */
const MENDABLE = [
  'snapshot_failed',
  'checkout_failed',
  'setup_failed',
  'permission_denied',
  'record_damaged',
] as const;
const ABOUT_FILES = [
  'checkout_failed',
  'looks_secret',
  'personal_content',
  'unknown_request',
  'setup_failed',
  'bad_directory',
  'directory_locked',
  'permission_denied',
  'record_damaged',
] as const;
const ABOUT_HARNESS = [
  'harness_failed',
  'harness_unavailable',
  'harness_unfit',
  'unknown_harness',
  'unknown_model',
] as const;

/** No step fails in silence: the run ends if it never began, and else waits for a person. */
export async function onRefusal(context: RunContext, { is, explanation }: Refusal): Promise<void> {
  if (is('superseded')) return;
  const { mailbox, fence } = context;
  // The step may have ended a turn, or gone to fallback_model, before it failed.
  const view = await readRun(mailbox, fence);
  const hasOwnModelLeft = view.limitFallback === 'using' && is('unknown_model');
  if (!MENDABLE.some(is) && !context.view.session && !hasOwnModelLeft)
    return step(`Fail the run. ${explanation}`).failRun(fence, 'start_failed', explanation);

  const now = { ...context, view, fence: { ...fence, turnId: fenceOf(fence, view).turnId } };
  await askPerson(now, { state: 'waiting', reason: reasonFor(is), detail: explanation });
}

function reasonFor(is: Refusal['is']): Reason {
  if (is('snapshot_failed')) return 'snapshot_failed';
  if (ABOUT_FILES.some(is)) return 'blocked';
  return ABOUT_HARNESS.some(is) ? 'harness' : 'step_failed';
}
