import { join } from 'node:path';
import { Installer } from '../../platform/installer.js';
import { type CoreServices, type Group, on } from '../core/index.js';
import { createCredentials } from './credentials/credentials.js';
import { createEnvironments, type Environments } from './environment/environments.js';
import { Fleet } from './fleet/fleet.js';
import { NodeIdentities } from './fleet/identities.js';
import { showNodeAlerts } from './fleet/node-alerts.js';
import { NodeQuestions } from './fleet/questions.js';
import { NodeTable } from './fleet/table.js';
import { nodeConnected, nodeRemoved } from './hooks.js';
import { Hub } from './hub/hub.js';
import { PostedRequests } from './hub/posted-requests.js';
import { Jobs } from './jobs/jobs.js';
import { Manifests } from './manifest/manifests.js';
import { Sessions } from './sessions/sessions.js';
import { createUpgrades } from './upgrades/upgrades.js';

export interface NodeServices extends CoreServices {
  hub: Hub;
  posted: PostedRequests;
  fleet: Fleet;
  nodes: NodeTable;
  questions: NodeQuestions;
  identities: NodeIdentities;
  sessions: Sessions;
  jobs: Jobs;
  manifests: Manifests;
  environments: Environments;
  installer: Installer;
}

export function nodesGroup(core: CoreServices): Group<NodeServices> {
  const { config, dataFolder, store } = core;
  const { heartbeat_interval_sec: heartbeatSec, heartbeat_timeout_count: heartbeats } = config.server;

  const nodes = new NodeTable(store);
  const hub = new Hub({ ...core, heartbeatSec });
  const manifests = new Manifests({
    ...core,
    path: config.manifest ?? join(dataFolder, 'env-manifest.json'),
  });
  const fleet = new Fleet({ ...core, nodes, hub, heartbeatTimeoutMs: heartbeatSec * heartbeats * 1000 });
  const posted = new PostedRequests({ ...core, hub, nodes });
  const basics = { ...core, nodes, hub, manifests, fleet, posted, questions: new NodeQuestions(hub, nodes) };
  const services = {
    ...basics,
    identities: new NodeIdentities(basics),
    sessions: new Sessions(store, nodes),
    jobs: new Jobs(basics),
    environments: createEnvironments(basics),
    installer: new Installer(),
  };

  const { identities, sessions, jobs, environments } = services;
  const [credentials, upgrades] = [createCredentials(services), createUpgrades(services)];
  return {
    services,
    capabilities: {
      credentials,
      hub,
      posted,
      fleet,
      nodeAlerts: showNodeAlerts(basics),
      identities,
      sessions,
      jobs,
      manifests,
      environments,
      upgrades,
      wakeWorkflows: {
        hookHandlers: [nodeConnected, nodeRemoved].map((hook) =>
          on(hook, (nodeId) => core.registry.signalAllOn(nodeId)),
        ),
      },
    },
  };
}
