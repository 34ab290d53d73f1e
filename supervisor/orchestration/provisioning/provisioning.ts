import { provisionActivities } from '../../../activities/index.js';
import type { Capability, EventLog, Store, WorkflowKeeper } from '../../core/index.js';
import type { Environments, Fleet, Hub, Jobs, Manifests, PostedRequests } from '../../nodes/index.js';
import type { ApprovalInbox, Runs } from '../../runs/index.js';
import { provisioningHandlers } from './commands.js';
import { EnvironmentHolds } from './holds.js';
import { NeedTable } from './need-table.js';
import { Needs } from './needs.js';
import { cancelDeniedInstalls } from './revocations.js';
import { ProvisionPort } from './workflow-port.js';

export interface ProvisioningNeeds {
  store: Store;
  events: EventLog;
  hub: Hub;
  posted: PostedRequests;
  fleet: Fleet;
  jobs: Jobs;
  runs: Runs;
  keeper: WorkflowKeeper;
  inbox: ApprovalInbox;
  manifests: Manifests;
  environments: Environments;
}

/** Mends what checks find: files by itself, and installs with an admin's approval. Runs wait for it. */
export function createProvisioning(parts: ProvisioningNeeds): Capability {
  const { store, events, hub, posted, fleet, jobs, runs, keeper, inbox, manifests } = parts;
  const { surveys, sites } = parts.environments;
  const { nodes } = fleet;

  const table = new NeedTable(store);
  const needs = new Needs({ table, events, inbox, jobs, nodes, manifests, surveys });
  const port = new ProvisionPort({ store, table, needs, nodes, jobs, keeper, manifests, surveys });
  const holds = new EnvironmentHolds({ runs, table, manifests, surveys });
  cancelDeniedInstalls({ table, inbox, jobs, events, posted });

  needs.changes.on('changed', (nodeId, why, signal) => {
    port.wake(nodeId, why, signal);
    holds.updateNode(nodeId);
  });
  // A node may come back with other projects, and a step that its absence failed waits for this news.
  hub.changes.on('connected', (nodeId) =>
    store.transaction(() => needs.follow(nodeId, 'the node has connected')),
  );
  fleet.changes.on('removed', (nodeId) => needs.forget(nodeId));
  jobs.changes.on('finished', (_end, runId, nodeId) => {
    if (runId === null) port.wake(nodeId, 'an install has ended');
  });

  return {
    commands: provisioningHandlers({ sites, inbox, needs }),
    activities: provisionActivities(port, hub),
    // Their installs may have been decided and run since. What is still lacking is asked for anew.
    restored() {
      for (const open of nodes.list().flatMap(({ id }) => table.ofNode(id)))
        if (open.state === 'asking' || open.state === 'approved') needs.drop(open);
    },
  };
}
