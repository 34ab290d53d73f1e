// What people read: status, the overview, and the reports on runs.

export { reportsGroup } from './group.js';
