import { type RunSummary, summaryCommand } from '../../../protocol/commands/index.js';
import { needsPerson } from '../../../protocol/commands/run-cards.js';
import { momentOf } from '../../../protocol/input/since.js';
import { toMicro, toUsd } from '../../../protocol/money.js';
import type { DiffSize } from '../../../protocol/records/work.js';
import { measureDiff } from '../../../protocol/requests/index.js';
import { type CommandHandler, prepareThenHandle } from '../../core/index.js';
import { onlyVisits, type RunServices, type StoredRun } from '../../runs/index.js';
import { diffArgsOf } from './transcript-and-diff.js';
import { nextStepOf } from './next-step.js';
import type { RunStatistics } from './statistics.js';

const MEASURE_LIMIT_MS = 3000;

/** All but the size of a live run's diff comes from SQLite, so no node and no Temporal can hold up the summary. */
export function summaryHandler({ runs, questions }: RunServices, statistics: RunStatistics): CommandHandler {
  const { table, lookup } = runs;

  async function diffSizeOf(run: StoredRun): Promise<DiffSize | null> {
    if (onlyVisits(run)) return null;
    if (run.endedAt !== null) return statistics.diffSizeOf(run.id) ?? null;
    return questions.ask(run.nodeId, measureDiff, diffArgsOf(run), MEASURE_LIMIT_MS).catch(() => null);
  }

  async function summaryOf(row: StoredRun): Promise<RunSummary> {
    const diff = await diffSizeOf(row);
    const run = lookup.recordOf(row.id);
    const hasGoneWrong = run.state === 'failed' || run.reason === 'checks_weakened';
    const isLatestFailure = hasGoneWrong && table.latestOf(run.project)?.id === run.id;
    return {
      ...run,
      diff,
      interventions: statistics.interventionsOf(run.id),
      needsPerson: needsPerson(run) || isLatestFailure,
      nextStep: nextStepOf(run),
    };
  }

  return prepareThenHandle(summaryCommand, async (args, actor) => {
    const since = momentOf(args.since, new Date()).toISOString();
    const summaries = await Promise.all(table.liveSince(since, actor).map(summaryOf));
    return () => ({
      since,
      runs: summaries.toSorted((a, b) => Number(b.needsPerson) - Number(a.needsPerson)),
      costUsd: totalOf(summaries, 'costUsd'),
      approximateUsd: totalOf(summaries, 'approximateUsd') ?? 0,
    });
  });
}

/** Summed in millionths, as they are stored, so that no rounding error shows. A parent's cost holds its children's. */
function totalOf(summaries: RunSummary[], figure: 'costUsd' | 'approximateUsd'): number | null {
  const known = summaries.flatMap((run) => (run.parentId === null ? (run[figure] ?? []) : []));
  return known.length === 0 ? null : toUsd(known.reduce((sum, usd) => sum + toMicro(usd), 0));
}
