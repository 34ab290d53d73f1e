import type { Capability, Store } from '../../core/index.js';
import type { Sessions } from '../../nodes/index.js';
import { transcriptAndDiffHandlers } from './transcript-and-diff.js';
import { type ReportDeps, reportHandler } from './report.js';
import { summaryHandler } from './summary.js';
import { RunStatistics } from './statistics.js';

/** The commands `transcript`, `diff`, `summary` and `report`. */
export function createRunReports(
  deps: Omit<ReportDeps, 'statistics'> & { store: Store; sessions: Sessions },
): Capability {
  const { store, questions, runs, sessions } = deps;
  const statistics = new RunStatistics(store);
  return {
    projections: statistics.projections,
    commands: [
      ...transcriptAndDiffHandlers(runs.lookup, sessions, questions),
      summaryHandler(runs, statistics, questions),
      reportHandler({ ...deps, statistics }),
    ],
  };
}
