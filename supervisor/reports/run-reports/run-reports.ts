import type { CheckServices } from '../../checks/index.js';
import type { Capability } from '../../core/index.js';
import { reportHandler } from './report.js';
import { RunStatistics } from './statistics.js';
import { summaryHandler } from './summary.js';
import { transcriptAndDiffHandlers } from './transcript-and-diff.js';

/** The commands `transcript`, `diff`, `summary` and `report`. */
export function createRunReports(deps: CheckServices): Capability {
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
