import type { FencingToken, HandoverCause, RunView } from '../../protocol/temporal/index.js';
import { endTurn } from '../end-turn.js';
import { Mailbox } from '../mailbox.js';
import { readRun, waitUntil, waitUntilFree } from '../run-view.js';
import { step, refusalOf } from '../steps.js';
import { showDetails } from '../visibility.js';
import { hasFinished } from './trigger.js';

/** A full session compacts once to make room for its notes. More than that is a loop, and each round costs. */
const COMPACTIONS_WHILE_WRITING = 2;

export interface HandoverInput {
  fence: FencingToken;
  cause: HandoverCause;
}

/** The workflow's result, for whoever reads it in the Temporal UI. Its parent needs only the tree. */
interface Replacement {
  /** Null if the run has moved, and starts its session on the new node. */
  newSession: string | null;
  notesBy: 'the old session' | 'Hal';
  snapshot: string;
  tree: string | null;
}

export type HandoverOutcome = ({ answer: 'handed_over' } & Replacement) | { answer: 'called_off' };

/**
 * Moves a run to a new session. Every request's key holds the old session's number, so a handover that was
 * cut short anywhere can be run again from its start, and repeats nothing.
 */
export async function handover({ fence, cause }: HandoverInput): Promise<HandoverOutcome> {
  const mailbox = new Mailbox();
  try {
    const view = await readRun(mailbox, fence);
    if (!view.session || !view.handover) return { answer: 'called_off' };

    if (!view.session.ended && !view.handover.askedForNotes) {
      showDetails('1 of 5: ending the turn.');
      const ended = view.session.turn ? view : await endTurn(mailbox, fence, view.policy.handover.maxWaitMs);
      if (hasFinished(ended, cause)) {
        await step('Call it off: the work is done').callOffHandover(fence);
        return { answer: 'called_off' };
      }
    }
    const canCallModel = cause !== 'context_overflow' && cause !== 'bad_history';
    if (!view.session.ended && canCallModel) await letWriteNotes(mailbox, fence);
    return { answer: 'handed_over', ...(await replaceSession(mailbox, fence, view.session.number)) };
  } catch (error) {
    if (refusalOf(error).is('superseded')) return { answer: 'called_off' };
    throw error;
  }
}

async function letWriteNotes(mailbox: Mailbox, fence: FencingToken): Promise<void> {
  showDetails('2 of 5: the old session writes its notes.');
  const { session, policy } = await waitUntilFree(mailbox, fence);
  const promptKey = await mailbox.step('Ask the session to write its notes', (steps) =>
    steps.askForNotes(fence),
  );
  if (promptKey === null) return;

  const compactionLimit = (session?.compactions ?? 0) + COMPACTIONS_WHILE_WRITING;
  const isOver = (now: RunView): boolean =>
    !now.session ||
    now.session.compactions >= compactionLimit ||
    (now.session.turn?.prompts.some((key) => key.startsWith(promptKey)) ?? false);
  const { timeoutMs, longestMs } = policy.handover;

  for (let [waitMs, waitedMs] = [timeoutMs, 0]; waitMs > 0;) {
    const view = await waitUntil(mailbox, fence, isOver, {
      milliseconds: waitMs,
      summary: 'Let the session write',
    });
    waitedMs += waitMs;
    if (!view.over && isOver(view) && view.session?.turn?.error?.cause === 'usage_limit')
      return letWriteNotes(mailbox, fence);
    const hasTimeLeft = waitedMs < longestMs;
    if (view.over || isOver(view) || !hasTimeLeft) return;

    const { busy } = await mailbox.step('Ask the node for signs of life', (steps) =>
      steps.inspectSession(fence),
    );
    waitMs = busy ? Math.min(timeoutMs - busy.quietMs, longestMs - waitedMs) : 0;
  }
}

async function replaceSession(
  mailbox: Mailbox,
  fence: FencingToken,
  oldNumber: number,
): Promise<Replacement> {
  showDetails('3 of 5: stopping the old session.');
  await mailbox.step(`Stop session ${oldNumber}`, (steps) => steps.stopSession(fence));

  showDetails('4 of 5: keeping the notes and the files.');
  const { added } = await mailbox.step('Complete the notes, if the session has not', (steps) =>
    steps.completeNotes(fence),
  );
  const { ref, tree } = await mailbox.step('Take a snapshot', (steps) => steps.snapshotHandover(fence));

  const kept = { notesBy: added ? 'Hal' : 'the old session', snapshot: ref, tree } as const;

  showDetails('5 of 5: starting the new session.');
  if ((await waitUntilFree(mailbox, fence)).move === 'leaving') {
    const sent = await mailbox.step('Push the files, and move the run', (steps) => steps.sendRun(fence));
    if (sent !== null) return { ...kept, newSession: null, snapshot: sent };
  }
  const summary = `Start session ${oldNumber + 1} with the goal, the notes and the messages`;
  const newSession = await mailbox.step(summary, (steps) => steps.startSession(fence, oldNumber + 1));
  return { ...kept, newSession };
}
