import type { HandoverCause, Hold, RunView } from '../../protocol/temporal/index.js';
import { type Counters, needPerson, promptLimit, seeTree } from '../counters.js';

/** The request for notes, and the new session's first prompt. */
const PROMPTS_OF_A_HANDOVER = 2;

/** One session may well spend its whole context on reading. */
const HANDOVERS_WITHOUT_PROGRESS = 2;

/** Whether the session's context is used up, which counts in the middle of a turn too. */
export function fullContext({ session, policy: { handover } }: RunView): HandoverCause | undefined {
  if (!session) return undefined;
  if (handover.atCompactions !== null && session.compactions >= handover.atCompactions) return 'compaction';
  if (handover.atContextPercent !== null && session.contextPercent >= handover.atContextPercent)
    return 'context';
  return undefined;
}

/** Whether the work has got done after all, so that a handover for a full context would be wasted. */
export function hasFinished({ session, message, awaitsJob }: RunView, cause: HandoverCause): boolean {
  const turn = session?.turn;
  const isDone = turn?.report.status === 'done' && !turn.interruptedBy && !turn.error;
  return isDone && !message && !awaitsJob && (cause === 'compaction' || cause === 'context');
}

/** What stands against one more handover of Hal's own. */
export function handoverLimit(counters: Counters, view: RunView): Hold | undefined {
  if (!view.readOnly && counters.ladder.handovers >= HANDOVERS_WITHOUT_PROGRESS) {
    return needPerson(
      'no_progress',
      `${counters.ladder.handovers} new sessions in a row have changed no file.`,
    );
  }
  return promptLimit(counters, view, PROMPTS_OF_A_HANDOVER);
}

/** `tree` is what the old session left, so what it did in its last turn counts as progress. */
export function afterHandover(counters: Counters, cause: HandoverCause, tree: string | null): Counters {
  const { ladder, prompts, ...rest } = seeTree(counters, tree);
  const handedOver = ladder.handedOver || cause === 'no_progress';
  return {
    ...rest,
    prompts: prompts + PROMPTS_OF_A_HANDOVER,
    ladder: { ...ladder, handovers: ladder.handovers + 1, handedOver },
  };
}
