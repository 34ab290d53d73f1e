import { DELEGATING, type Hold } from '../../../protocol/temporal/index.js';
import { listTruncated, oneLine } from '../../../protocol/text.js';
import type { Turn } from '../../../protocol/turns.js';
import { type Capability, on } from '../../core/index.js';
import { recomputeHolds, runUpdated, type StoredRun } from '../../runs/index.js';
import { type FamilyDeps, isDelegate } from './family.js';

const MOST_NAMED = 5;

/** A session that has ended its turn may be waiting: for the runs below it, or for the person whom it was handed to. */
export function holdWaitingRuns({ family, runs, sessions, asks }: FamilyDeps): Capability {
  const { table, holds, messages } = runs;

  /** The last turn, if it ended in peace and nothing is about to begin another. */
  function restingTurnOf(run: StoredRun): Turn | undefined {
    if (run.sessionId === null || run.handover !== null || run.moveTo !== null) return undefined;
    const { turn } = sessions.viewOf(run.sessionId);
    return turn && !turn.error && !turn.interruptedBy && !messages.nextUndelivered(run.id) ? turn : undefined;
  }

  function holdOf(run: StoredRun): Hold | null {
    const awaited = [
      ...table
        .liveChildrenOf(run.id)
        .flatMap((child) =>
          isDelegate(child) || child.kind === 'review' ? `${child.id} (${child.role})` : [],
        ),
      ...family.plansOf(run.id).flatMap(({ id, state }) => (state === 'running' ? `plan ${id}` : [])),
    ];
    const turn = awaited.length > 0 ? restingTurnOf(run) : undefined;
    if (!turn || turn.report.status === 'blocked') return null;

    return { state: null, reason: DELEGATING, detail: `It waits for ${listTruncated(awaited, MOST_NAMED)}.` };
  }

  return {
    hookHandlers: [
      on(recomputeHolds, (run) => holds.set(run.id, DELEGATING, holdOf(run))),
      on(runUpdated, ({ id, kind }) => {
        const run = kind === 'conversation' ? table.get(id) : undefined;
        if (run?.endedAt !== null) return;

        const turn = holds.find(id, DELEGATING) ? undefined : restingTurnOf(run);
        if (turn?.report.status !== 'in_progress' && turn?.report.status !== 'blocked')
          return asks.keepQuestion(run, null);
        const said = run.result ?? turn.report.summary;
        const subject = oneLine(said, 300) || 'It waits for a word from you.';
        const askId = `reply/${turn.id}`;
        asks.keepQuestion(run, {
          askId,
          fingerprint: askId,
          kind: 'question',
          subject,
          detail: said === subject ? '' : said,
        });
      }),
    ],
  };
}
