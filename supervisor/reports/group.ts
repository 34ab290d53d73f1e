import type { CheckServices } from '../checks/index.js';
import type { Group } from '../core/index.js';
import type { CostServices } from '../cost/index.js';
import { createOverview } from './overview/overview.js';
import { createRunReports } from './run-reports/run-reports.js';
import { createStatus } from './status.js';

export function reportsGroup(lower: CheckServices & CostServices): Pick<Group<never>, 'capabilities'> {
  return {
    capabilities: {
      status: createStatus(lower),
      overview: createOverview(lower),
      runReports: createRunReports(lower),
    },
  };
}
