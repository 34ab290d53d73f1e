import { type RunSummary, summaryCommand } from '../../../protocol/commands/index.js';
import { needsPerson } from '../../../protocol/commands/run-cards.js';
import { momentOf } from '../../../protocol/input/since.js';
import { toMicro, toUsd } from '../../../protocol/money.js';
import type { DiffSize } from '../../../protocol/records/work.js';
import { measureDiff } from '../../../protocol/requests/index.js';
import { type CommandHandler, handleAfter } from '../../core/index.js';
import type { NodeQuestions } from '../../nodes/index.js';
import { onlyVisits, type StoredRun, type Runs } from '../../runs/index.js';
import { forDiff } from './judging.js';
import { nextStepOf } from './next-step.js';
import type { Tally } from './tally.js';

const MEASURE_LIMIT_MS = 3000;

/** All but the size of a live run's diff comes from SQLite, so no node and no Temporal can hold up the summary. */
export function summaryHandler(runs: Runs, tally: Tally, questions: NodeQuestions): CommandHandler {
  const { table, lookup } = runs;

  async function diffSizeOf(run: StoredRun): Promise<DiffSize | null> {
    if (onlyVisits(run)) return null;
    if (run.endedAt !== null) return tally.diffSizeOf(run.id) ?? null;
    return questions.ask(run.nodeId, measureDiff, forDiff(run), MEASURE_LIMIT_MS).catch(() => null);
  }

  async function accountOf(row: StoredRun): Promise<RunSummary> {
    const diff = await diffSizeOf(row);
    const run = lookup.recordOf(row.id);
    const hasGoneWrong = run.state === 'failed' || run.reason === 'checks_weakened';
    const isUnmendedFailure = hasGoneWrong && table.latestOf(run.project)?.id === run.id;
    return {
      ...run,
      diff,
      interventions: tally.interventionsOf(run.id),
      needsPerson: needsPerson(run) || isUnmendedFailure,
      nextStep: nextStepOf(run),
    };
  }

  return handleAfter(summaryCommand, async (args, actor) => {
    const since = momentOf(args.since, new Date()).toISOString();
    const accounts = await Promise.all(table.liveSince(since, actor).map(accountOf));
    return () => ({
      since,
      runs: accounts.toSorted((a, b) => Number(b.needsPerson) - Number(a.needsPerson)),
      costUsd: totalCost(accounts),
    });
  });
}

/** Summed in millionths, as they are stored, so that no rounding error shows. A parent's cost holds its children's. */
function totalCost(accounts: RunSummary[]): number | null {
  const known = accounts.flatMap(({ costUsd, parentId }) => (parentId === null ? (costUsd ?? []) : []));
  return known.length === 0 ? null : toUsd(known.reduce((sum, usd) => sum + toMicro(usd), 0));
}
