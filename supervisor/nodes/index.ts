// The machines: their connections, sessions, jobs, environments and upgrades.

export type { Environments } from './environment/environments.js';
export { requireNode, requireProject } from './fleet/names.js';
export { NodeTable } from './fleet/table.js';
export { type NodeServices, nodesGroup } from './group.js';
export * from './hooks.js';
export { PostedRequests } from './hub/posted-requests.js';
export { type EndedJob, type JobOutline, type JobsSchema, REPORTED_JOBS, wasCutOff } from './jobs/jobs.js';
export { describeOutput, wakeMessage } from './jobs/wording.js';
export { isNewerThanSupervisor, NO_LAUNCHER } from './upgrades/versions.js';
