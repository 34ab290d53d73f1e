import { provisionActivities } from '../../../activities/index.js';
import {
  type Capability,
  combine,
  type EventLog,
  type Hooks,
  on,
  type Store,
  type WorkflowRegistry,
} from '../../core/index.js';
import {
  type Environments,
  type Fleet,
  type Hub,
  jobEnded,
  type Jobs,
  type Manifests,
  nodeConnected,
  nodeRemoved,
  type PostedRequests,
} from '../../nodes/index.js';
import type { ApprovalInbox, Runs } from '../../runs/index.js';
import { provisioningHandlers } from './commands.js';
import { EnvironmentHolds } from './holds.js';
import { NeedTable } from './need-table.js';
import { Needs, needsChanged } from './needs.js';
import { cancelDeniedInstalls } from './revocations.js';
import { ProvisionPort } from './workflow-port.js';

export interface ProvisioningDeps {
  store: Store;
  hooks: Hooks;
  events: EventLog;
  hub: Hub;
  posted: PostedRequests;
  fleet: Fleet;
  jobs: Jobs;
  runs: Runs;
  registry: WorkflowRegistry;
  inbox: ApprovalInbox;
  manifests: Manifests;
  environments: Environments;
}

/** Mends what checks find: files by itself, and installs with an admin's approval. Runs wait for it. */
export function createProvisioning(deps: ProvisioningDeps): Capability {
  const { store, events, hub, posted, fleet, jobs, runs, registry, inbox, manifests } = deps;
  const { checker, sites } = deps.environments;
  const { nodes } = fleet;

  const table = new NeedTable(store);
  const needs = new Needs({ hooks: deps.hooks, table, events, inbox, jobs, nodes, manifests, checker });
  const port = new ProvisionPort({ inbox, store, table, needs, nodes, jobs, registry, manifests, checker });
  const holds = new EnvironmentHolds({ runs, table, manifests, checker });
  const revocations = cancelDeniedInstalls({ table, inbox, jobs, posted });

  return combine(needs, holds, revocations, {
    hookHandlers: [
      on(needsChanged, (nodeId, signal, by) => {
        port.wake(nodeId, signal, by);
        holds.updateNode(nodeId);
      }),
      // A node may come back with other projects, and a step that its absence failed waits for this news.
      on(nodeConnected, (nodeId) => store.transaction(() => needs.follow(nodeId, 'nodeChanged'))),
      on(nodeRemoved, (nodeId) => needs.forget(nodeId)),
      on(jobEnded, ({ runId, nodeId }) => {
        if (runId === null) port.wake(nodeId, 'jobEnded');
      }),
    ],

    commands: provisioningHandlers({ sites, inbox, needs }),
    activities: provisionActivities(port, hub),
    // Their installs may have been decided and run since. What is still lacking is asked for anew.
    restored() {
      for (const open of nodes.list().flatMap(({ id }) => table.ofNode(id)))
        if (open.state === 'asking' || open.state === 'approved') needs.drop(open);
    },
  });
}
