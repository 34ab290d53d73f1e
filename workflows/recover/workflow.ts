import type {
  FencingToken,
  HandoverCause,
  Hold,
  Policy,
  ResumeCause,
} from '../../protocol/workflows/index.js';
import { activities, refusalOf } from '../activities.js';
import { isStillCurrent } from '../fence.js';
import type { Counters } from '../counters.js';
import { Inbox } from '../inbox.js';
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
  const inbox = new Inbox(fence);
  const untouched: Recovery = { answer: 'recovered', counters };

  const view = await inbox.read();
  const turn = view.session?.turn;
  if (!turn || !isStillCurrent(fence, view)) return untouched;

  const cause = causeOf(turn);
  const { afterIdleMs, response } = chooseRung(turn, counters, view);
  if (!(await staysIdle(inbox, fence, view.policy, cause, afterIdleMs))) return untouched;
  if (response.kind === 'person') return { answer: 'person', hold: response.hold };
  if (response.kind === 'handover') return { answer: 'handover', cause: response.cause };

  showDetails(`Resuming the session (${cause}).`);
  const delivered = await inbox.whenReachable(() =>
    activities.resumeSession.executeWithOptions({ summary: `Resume the session (${cause})` }, [
      fence,
      cause,
      response.model ?? null,
    ]),
  );
  return delivered ? { answer: 'recovered', counters: response.counters } : untouched;
}

/** The node measures the time, so none passes while it sleeps. False if anything else happens first. */
async function staysIdle(
  inbox: Inbox,
  fence: FencingToken,
  policy: Policy,
  cause: ResumeCause,
  forMs: number,
): Promise<boolean> {
  if (forMs === 0) return true;
  showDetails(`Waiting until the session has been idle for ${forMs / 1000} s (${cause}).`);
  if (cause !== 'idle')
    await activities.showBackoff(fence, `Hal tries again after ${forMs / 1000} s (${cause}).`);

  for (;;) {
    const { idleMs } = await inbox.whenReachable(() =>
      activities.inspectSession.executeWithOptions({ summary: 'Ask the node how long it has been idle' }, [
        fence,
      ]),
    );
    if (idleMs === null) return false;
    if (idleMs >= forMs) return true;

    const hasNews = await inbox.wait({ milliseconds: forMs - idleMs, summary: `Wait (${cause})` });
    if (!hasNews) continue;

    // After a reload the rung is chosen anew. The time that the session has been idle still counts.
    const now = await inbox.read();
    if (!isStillCurrent(fence, now) || JSON.stringify(now.policy) !== JSON.stringify(policy)) return false;
  }
}
