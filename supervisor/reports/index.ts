// What people read: status, the overview, and the reports on runs.

export { createOverview } from './overview/overview.js';
export { createAccount } from './run-reports/run-reports.js';
export { createStatus } from './status.js';
