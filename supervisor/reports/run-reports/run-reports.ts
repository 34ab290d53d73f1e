import type { Capability, Store } from '../../core/index.js';
import type { Sessions } from '../../nodes/index.js';
import { judgingHandlers } from './judging.js';
import { type ReportDeps, reportHandler } from './report.js';
import { summaryHandler } from './summary.js';
import { Tally } from './tally.js';

/** The commands with which a person judges runs from afar: `transcript`, `diff`, `summary` and `report`. */
export function createRunReports(
  deps: Omit<ReportDeps, 'tally'> & { store: Store; sessions: Sessions },
): Capability {
  const { store, questions, runs, sessions } = deps;
  const tally = new Tally(store);
  return {
    projections: tally.projections,
    commands: [
      ...judgingHandlers(runs.lookup, sessions, questions),
      summaryHandler(runs, tally, questions),
      reportHandler({ ...deps, tally }),
    ],
  };
}
