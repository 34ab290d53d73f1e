// The machines: their connections, sessions, jobs, environments and upgrades.

export { createCredentials } from './credentials/credentials.js';
export { createEnvironments, type Environments } from './environment/environments.js';
export { Fleet } from './fleet/fleet.js';
export { NodeIdentities } from './fleet/identities.js';
export { requireNode, requireProject } from './fleet/names.js';
export { NodeQuestions } from './fleet/questions.js';
export { NodeTable } from './fleet/table.js';
export { Hub } from './hub/hub.js';
export { PostedRequests } from './hub/posted-requests.js';
export { type JobOutline, Jobs } from './jobs/jobs.js';
export { describeOutput } from './jobs/wording.js';
export { Manifests } from './manifest/manifests.js';
export { Sessions } from './sessions/sessions.js';
export { createUpgrades } from './upgrades/upgrades.js';
export { isNewerThanSupervisor, NO_LAUNCHER } from './upgrades/versions.js';
