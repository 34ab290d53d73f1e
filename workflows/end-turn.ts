import type { FencingToken, RunView } from '../protocol/temporal/index.js';
import type { Mailbox } from './mailbox.js';
import { waitUntil } from './run-view.js';

/** An interrupt takes effect within moments, unless the harness is broken. */
const INTERRUPT_MS = 30_000;

function hasEnded({ session }: RunView): boolean {
  return !session || session.ended || session.turn !== null;
}

/** Ends the session's turn. A tool that is running gets `graceMs` to finish. Gives the view after that. */
export async function endTurn(mailbox: Mailbox, fence: FencingToken, graceMs: number): Promise<RunView> {
  const interrupt = (summary: string, afterTool: boolean): Promise<void> =>
    mailbox.step(summary, (steps) => steps.interruptSession(fence, { afterTool }));

  await interrupt('End the turn once its running tool has finished', true);
  const view = await waitUntil(mailbox, fence, hasEnded, {
    milliseconds: graceMs,
    summary: 'Let the running tool finish',
  });
  if (hasEnded(view) || view.over) return view;

  await interrupt('Interrupt the turn', false);
  return awaitInterrupt(mailbox, fence);
}

export async function awaitInterrupt(mailbox: Mailbox, fence: FencingToken): Promise<RunView> {
  return waitUntil(mailbox, fence, hasEnded, {
    milliseconds: INTERRUPT_MS,
    summary: 'Wait for the interrupt',
  });
}
