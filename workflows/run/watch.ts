import type { FencingToken, Hold, Policy } from '../../protocol/workflows/index.js';
import { activities } from '../activities.js';
import { awaitInterrupt } from '../end-turn.js';
import type { Inbox } from '../inbox.js';
import { showDetails } from '../visibility.js';
import { judgeSilence } from './stall.js';

/** Looks once at a busy session, and waits for news or for the next look. Gives a hold if a person is needed. */
export async function watchTurn(
  inbox: Inbox,
  fence: FencingToken,
  policy: Policy,
): Promise<Hold | undefined> {
  showDetails('The session is at work.');
  const { busy } = await inbox.whenReachable(() =>
    activities.inspectSession.executeWithOptions({ summary: 'Ask the node for signs of life' }, [fence]),
  );
  // With none, the turn has ended since the view was read.
  const watch = judgeSilence(busy ?? { quietMs: 0, toolRunning: false }, policy);
  if ('lookAgainInMs' in watch) {
    await inbox.wait({ milliseconds: watch.lookAgainInMs, summary: 'Watch for a stall' });
    return undefined;
  }
  if (!policy.stall.enabled) {
    const detail = `${watch.stall.message} interrupt_on_stall is off: \`restart\` it, or \`pause\` and \`resume\` it.`;
    return { state: 'waiting', reason: 'no_progress', detail };
  }
  await inbox.whenReachable(() =>
    activities.interruptSession.executeWithOptions({ summary: 'Interrupt the stalled turn' }, [
      fence,
      { afterTool: false, error: watch.stall },
    ]),
  );
  await awaitInterrupt(inbox);
  return undefined;
}
