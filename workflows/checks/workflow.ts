import {
  type CheckFailure,
  type CheckProgress,
  COMMIT_CHECK,
  type FencingToken,
  type Hold,
  type Interrupted,
  MERGE_CHECK,
} from '../../protocol/temporal/index.js';
import { runChild } from '../children.js';
import { type Counters, needPerson } from '../counters.js';
import { Mailbox } from '../mailbox.js';
import { merge } from '../merge/workflow.js';
import { localStep, step } from '../steps.js';
import { titleOfAsking } from '../visibility.js';
import { afterFailedCheck, type CheckLimits } from './decide.js';

export interface ChecksInput {
  fence: FencingToken;
  counters: Counters;
  limits: CheckLimits;
  /** A `done` that a person wrote has nobody to send a failure back to. */
  hasSession: boolean;
  /** A person has rejected the work already. */
  isRejected: boolean;
}

export type ChecksOutcome =
  | { status: 'passed'; summary: string }
  | ({ status: 'sentBack'; counters: Counters } & CheckFailure)
  | { status: 'failed' | 'rolledBack' }
  | Interrupted;

type State = CheckProgress | Interrupted;

/** Takes a reported result through one check after another. A failure goes back to the session, and in the end to a person. */
export async function checks({
  fence,
  counters,
  limits,
  hasSession,
  isRejected,
}: ChecksInput): Promise<ChecksOutcome> {
  const mailbox = new Mailbox();
  let merges = 0;

  const read = (title: string): Promise<State> =>
    mailbox.untilSettled(title, (steps) => steps.readChecks(fence), localStep);
  const askPerson = (hold: Hold): Promise<State> =>
    mailbox.untilSettled(titleOfAsking(hold), (steps) => steps.askPerson(fence, hold));

  async function run(check: string, title: string): Promise<State> {
    if (check !== MERGE_CHECK) return mailbox.untilSettled(title, (steps) => steps.runCheck(fence, check));
    await runChild(merge, { number: ++merges, title }, { fence });
    return read('Read the result of the merge');
  }

  let state = await (isRejected ? read("Read the person's decision") : run(COMMIT_CHECK, 'Commit the work'));
  for (;;) {
    switch (state.status) {
      case 'next':
        state = await run(state.check, state.title);
        break;
      case 'failed': {
        if (!hasSession) return failRun(fence, state);
        const next = afterFailedCheck(state, counters, limits);
        if (next.kind === 'feedback') return sendBack(mailbox, fence, state, next.counters);
        state = await askPerson(next.hold);
        break;
      }
      case 'undecidable':
        state = await askPerson(needPerson('check_failed', state.problem));
        break;
      case 'rejected': {
        const title = `Roll the work back, as ${state.by} has rejected it`;
        if (await mailbox.step(title, (steps) => steps.rollBack(fence))) return { status: 'rolledBack' };
        return { status: 'interrupted' };
      }
      default:
        return state;
    }
  }
}

async function sendBack(
  mailbox: Mailbox,
  fence: FencingToken,
  { check, summary }: CheckFailure,
  counters: Counters,
): Promise<ChecksOutcome> {
  const title = `Tell the session why ${check} failed: ${summary}`;
  const isDelivered = await mailbox.step(title, (steps) => steps.sendFeedback(fence));
  return isDelivered ? { status: 'sentBack', check, summary, counters } : { status: 'interrupted' };
}

async function failRun(fence: FencingToken, { check, summary }: CheckFailure): Promise<ChecksOutcome> {
  const failure = `The ${check} check failed: ${summary}`;
  const detail = `${failure}. Mend it, then set the status to in_progress and to done again.`;
  await step(`Fail the run. ${failure}`).failRun(fence, 'check_failed', detail);
  return { status: 'failed' };
}
