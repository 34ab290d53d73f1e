import type { CheckServices } from '../../checks/index.js';
import type { Capability } from '../../core/index.js';
import { reportHandler } from './report.js';
import { RunStatistics } from './statistics.js';
import { summaryHandler } from './summary.js';
import { transcriptAndDiffHandlers } from './transcript-and-diff.js';

/** The commands `transcript`, `diff`, `summary` and `report`. */
export function createRunReports(deps: CheckServices): Capability {
  const statistics = new RunStatistics(deps.store);
  return {
    projections: statistics.projections,
    commands: [
      ...transcriptAndDiffHandlers(deps),
      summaryHandler(deps, statistics),
      reportHandler(deps, statistics),
    ],
  };
}
