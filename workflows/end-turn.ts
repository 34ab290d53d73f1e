import type { FencingToken, RunView } from '../protocol/workflows/index.js';
import { activities } from './activities.js';
import type { Inbox } from './inbox.js';

/** An interrupt takes effect within moments, unless the harness is broken. */
const INTERRUPT_MS = 30_000;

function hasEnded({ session }: RunView): boolean {
  return !session || session.ended || session.turn !== null;
}

/** Ends the session's turn. A tool that is running gets `graceMs` to finish. Gives the view after that. */
export async function endTurn(inbox: Inbox, fence: FencingToken, graceMs: number): Promise<RunView> {
  const interrupt = (summary: string, afterTool: boolean): Promise<void> =>
    inbox.whenReachable(() =>
      activities.interruptSession.executeWithOptions({ summary }, [fence, { afterTool }]),
    );

  await interrupt('End the turn once its running tool has finished', true);
  const view = await inbox.waitUntil(hasEnded, {
    milliseconds: graceMs,
    summary: 'Let the running tool finish',
  });
  if (hasEnded(view) || view.over) return view;

  await interrupt('Interrupt the turn', false);
  return awaitInterrupt(inbox);
}

export async function awaitInterrupt(inbox: Inbox): Promise<RunView> {
  return inbox.waitUntil(hasEnded, { milliseconds: INTERRUPT_MS, summary: 'Wait for the interrupt' });
}
