import type {
  FencingToken,
  HandoverCause,
  Hold,
  Policy,
  ResumeCause,
} from '../../protocol/temporal/index.js';
import type { Counters } from '../counters.js';
import { isStillCurrent } from '../fence.js';
import { Mailbox } from '../mailbox.js';
import { readRun } from '../run-view.js';
import { localStep, refusalOf } from '../steps.js';
import { showDetails } from '../visibility.js';
import { causeOf, chooseRung } from './ladder.js';

export interface RecoverInput {
  fence: FencingToken;
  counters: Counters;
}

export type Recovery =
  | { answer: 'recovered'; counters: Counters }
  | { answer: 'handover'; cause: HandoverCause }
  | { answer: 'person'; hold: Hold };

/** Takes one stall or error one rung up the retry ladder. A stall that ends by itself counts as recovered. */
export async function recover(input: RecoverInput): Promise<Recovery> {
  try {
    return await climb(input);
  } catch (error) {
    if (refusalOf(error).is('superseded')) return { answer: 'recovered', counters: input.counters };
    throw error;
  }
}

async function climb({ fence, counters }: RecoverInput): Promise<Recovery> {
  const mailbox = new Mailbox();
  const untouched: Recovery = { answer: 'recovered', counters };

  const view = await readRun(mailbox, fence);
  const turn = view.session?.turn;
  if (!turn || !isStillCurrent(fence, view)) return untouched;

  const cause = causeOf(turn);
  const { afterIdleMs, response } = chooseRung(turn, counters, view);
  if (!(await staysIdle(mailbox, fence, view.policy, cause, afterIdleMs))) return untouched;
  if (response.kind === 'person') return { answer: 'person', hold: response.hold };
  if (response.kind === 'handover') return { answer: 'handover', cause: response.cause };

  showDetails(`Resuming the session (${cause}).`);
  const delivered = await mailbox.step(`Resume the session (${cause})`, (steps) =>
    steps.resumeSession(fence, cause, response.model ?? null),
  );
  return delivered ? { answer: 'recovered', counters: response.counters } : untouched;
}

/** The node measures the time, so none passes while it sleeps. False if anything else happens first. */
async function staysIdle(
  mailbox: Mailbox,
  fence: FencingToken,
  policy: Policy,
  cause: ResumeCause,
  forMs: number,
): Promise<boolean> {
  if (forMs === 0) return true;
  showDetails(`Waiting until the session has been idle for ${forMs / 1000} s (${cause}).`);
  if (cause !== 'idle')
    await localStep('Show the wait in `status`').showBackoff(
      fence,
      `Hal tries again after ${forMs / 1000} s (${cause}).`,
    );

  for (;;) {
    const { idleMs } = await mailbox.step('Ask the node how long it has been idle', (steps) =>
      steps.inspectSession(fence),
    );
    if (idleMs === null) return false;
    if (idleMs >= forMs) return true;

    const isSignalled = await mailbox.wait({ milliseconds: forMs - idleMs, summary: `Wait (${cause})` });
    if (!isSignalled) continue;

    // After a reload the rung is chosen anew. The time that the session has been idle still counts.
    const now = await readRun(mailbox, fence);
    if (!isStillCurrent(fence, now) || JSON.stringify(now.policy) !== JSON.stringify(policy)) return false;
  }
}
