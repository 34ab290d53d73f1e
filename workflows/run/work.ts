import type { FencingToken, HandoverCause, RunView } from '../../protocol/temporal/index.js';
import type { Turn } from '../../protocol/turns.js';
import { runChild } from '../children.js';
import { afterWaking } from '../counters.js';
import { endTurn } from '../end-turn.js';
import { afterHandover } from '../handover/trigger.js';
import { handover } from '../handover/workflow.js';
import { causeOf } from '../recover/ladder.js';
import { recover } from '../recover/workflow.js';
import { step } from '../steps.js';
import { showDetails } from '../visibility.js';
import { askPerson, type RunContext } from './context.js';
import type { WorkStep } from './decide.js';
import { watchTurn } from './watch.js';

const HANDOVER_REASONS: Record<HandoverCause, string> = {
  requested: 'a person asked for it',
  compaction: 'the old one has compacted too often',
  context: "the old one's context is full",
  context_overflow: 'the old one has overflowed',
  bad_history: "the provider rejects the old one's history",
  task_done: 'a task is finished',
  no_progress: 'the old one makes no progress',
};

/** Keeps the session at work until it reports done. */
export async function work(context: RunContext, next: WorkStep): Promise<void> {
  const { mailbox, view, fence } = context;
  switch (next.kind) {
    case 'watch':
      return watchTurn(context);
    case 'deliver':
      return deliver(context, next.message);
    case 'recover':
      return recoverFrom(context, next.turn);
    case 'beginHandover':
      return beginHandover(fence, next.cause);
    case 'handover':
      return handOver(context, next.cause);
    // The prompt that resumes it names its own model again.
    case 'leaveFallback':
    case 'endTurn':
      await endTurn(mailbox, fence, view.policy.handover.maxWaitMs);
      return;
    case 'hold':
      return askPerson(context, next.hold);
  }
}

async function deliver(
  { mailbox, view, fence, memory }: RunContext,
  { id, by }: NonNullable<RunView['message']>,
): Promise<void> {
  const title =
    by === null ? 'Wake the session with a result that it waits for' : `Deliver the message of ${by}`;
  await mailbox.step(title, (steps) => steps.deliverMessage(fence, id));
  if (by === null) memory.counters = afterWaking(memory.counters, view);
}

async function recoverFrom(context: RunContext, turn: Turn): Promise<void> {
  const { fence, memory } = context;
  const title = `Recover: ${causeOf(turn)}`;
  showDetails(`The turn ended before the work was done (${causeOf(turn)}).`);
  const recovery = await runChild(
    recover,
    { number: ++memory.children, title },
    { fence, counters: memory.counters },
  );

  if (recovery.answer === 'person') return askPerson(context, recovery.hold);
  if (recovery.answer === 'handover') return beginHandover(fence, recovery.cause);
  memory.counters = recovery.counters;
}

async function beginHandover(fence: FencingToken, cause: HandoverCause): Promise<void> {
  await step(`Begin a handover (${cause})`).beginHandover(fence, cause);
}

async function handOver({ fence, memory }: RunContext, cause: HandoverCause): Promise<void> {
  const title = `Hand over to a new session: ${HANDOVER_REASONS[cause]}`;
  showDetails(`${title}.`);
  const outcome = await runChild(handover, { number: ++memory.children, title }, { fence, cause });
  if (outcome.answer === 'handed_over') memory.counters = afterHandover(memory.counters, cause, outcome.tree);
}
