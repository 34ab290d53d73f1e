import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { Installer } from '../platform/installer.js';
import type { Activities } from '../activities/index.js';
import type { Logger } from '../platform/log.js';
import { maskerOf, secretsOf } from '../protocol/config/secrets.js';
import type { SupervisorConfig } from '../protocol/config/supervisor.js';
import { Tokens } from './access/index.js';
import { createAccount } from './account/index.js';
import { createAdoption } from './adoption/index.js';
import { alertOnFaults, Alerts } from './alerts/index.js';
import { ApprovalInbox, createApprovals } from './approvals/index.js';
import { createBackups, CatchUp } from './backup/index.js';
import { createBilling } from './billing/index.js';
import { createBrakes } from './brakes/index.js';
import { Budgets } from './budgets/index.js';
import type { Capability } from './capability.js';
import { Channels } from './channels/index.js';
import { createCheckouts } from './checkouts/index.js';
import { AttemptTable, createChecks, verifyCheck } from './checks/index.js';
import { Audit, type Dispatch, Dispatcher } from './commands/index.js';
import { createCostReport } from './cost/index.js';
import { createCredentials } from './credentials/index.js';
import { createDelegation } from './delegation/index.js';
import { createDependencies } from './dependencies/index.js';
import { createDoctor } from './doctor/index.js';
import { createEnvironments } from './environment/index.js';
import { EventLog, EventReader, Projections } from './events/index.js';
import { Fleet } from './fleet/index.js';
import { Gates } from './gates/index.js';
import { createHandover } from './handover/index.js';
import { buildHttpServer } from './http/index.js';
import { Hub, PostedRequests } from './hub/index.js';
import { NodeIdentities, screenOf } from './identity/index.js';
import { Jobs } from './jobs/index.js';
import { Ledger } from './ledger/index.js';
import { Manifests } from './manifest/index.js';
import { createMemory } from './memory/index.js';
import { Milestones } from './milestones/index.js';
import { createNotifications } from './notifications/index.js';
import { Outbox } from './outbox/index.js';
import { createOverview } from './overview/index.js';
import { createPlans } from './plans/index.js';
import { createPrompting } from './prompts/index.js';
import { createProvisioning } from './provisioning/index.js';
import { createRetention } from './retention/index.js';
import { createRetirement } from './retirement/index.js';
import { createReviews } from './review/index.js';
import { roleHandlers, Roles } from './roles/index.js';
import { createRouting } from './routing/index.js';
import { Runs } from './runs/index.js';
import { scheduleRuns } from './scheduling/index.js';
import { KnownSecrets, secretHandlers, secretsCheck } from './secrets/index.js';
import { Sessions } from './sessions/index.js';
import { createReload, Settings, Teams } from './settings/index.js';
import { createStatus } from './status/index.js';
import { STORAGE_ALERT, StorageWatch } from './storage/index.js';
import type { Store } from './store/index.js';
import { createMetrics, logChanges } from './telemetry/index.js';
import { TEMPORAL_ALERT, WorkflowKeeper, type Workflows } from './temporal/index.js';
import { SessionTools } from './tools/index.js';
import { showTrouble, sweepDeafWorkflows } from './trouble/index.js';
import { createUpgrades } from './upgrades/index.js';

/** What the program brings to the supervisor. */
export interface Surroundings {
  config: SupervisorConfig;
  /** Reads the config again, as at the start. */
  readConfig: () => SupervisorConfig;
  /** Undefined if there is no config file. */
  configFolder: string | undefined;
  dataFolder: string;
  store: Store;
  workflows: Workflows;
  log: Logger;
}

/** The parts that most capabilities use, each made after those that it uses. Each declares the few that it takes. */
function lay(surroundings: Surroundings) {
  const { config, dataFolder, store, log } = surroundings;
  const { auth_token, heartbeat_interval_sec, heartbeat_timeout_count } = config.server;

  const settings = new Settings(config);
  const teams = new Teams(settings);
  const audit = new Audit(store, maskerOf(secretsOf(config)));
  const tokens = new Tokens(store, auth_token, (name) => teams.named(name));
  const outbox = new Outbox(store, log);
  const projections = new Projections(store, outbox, log);
  const events = new EventLog(store, projections);
  const reader = new EventReader(store, events);
  const alerts = new Alerts(store, events);
  alertOnFaults({ alerts, outbox, projections });
  const hub = new Hub(store, events, heartbeat_interval_sec, log);
  const posted = new PostedRequests(hub, outbox, log, (nodeId): boolean => nodes.isRemoved(nodeId));
  const basics = {
    ...surroundings,
    settings,
    teams,
    audit,
    tokens,
    events,
    reader,
    outbox,
    alerts,
    hub,
    posted,
  };

  const fleet = new Fleet({
    ...basics,
    heartbeatTimeoutMs: heartbeat_interval_sec * heartbeat_timeout_count * 1000,
  });
  const { nodes, questions } = fleet;
  const identities = new NodeIdentities({ ...basics, fleet, nodes });
  const ledger = new Ledger(store, events, config.cost.prices, teams);
  const sessions = new Sessions(store, events, nodes);
  const jobs = new Jobs(store, events);
  const keeper = new WorkflowKeeper(basics);
  const manifests = new Manifests({
    ...basics,
    path: config.manifest ?? join(dataFolder, 'env-manifest.json'),
  });
  const parts = {
    ...basics,
    fleet,
    nodes,
    questions,
    identities,
    ledger,
    totals: ledger.totals,
    sessions,
    jobs,
    keeper,
    manifests,
    roles: new Roles({ ...basics, questions }),
  };

  const runs = new Runs(parts);

  return {
    ...parts,
    runs,
    attempts: new AttemptTable(store, events, runs, sessions),
    secrets: new KnownSecrets(store, runs.configOf),
    inbox: new ApprovalInbox(store, events, nodes),
    installer: new Installer(),
  };
}

export interface Assembly {
  app: FastifyInstance;
  capabilities: Capability[];
  activities: Partial<Activities>;
  alerts: Alerts;
  hub: Hub;
  dispatch: Dispatch;
}

/** Builds the supervisor without starting it. Each capability is listed here once, after those that it uses. */
export function assemble(surroundings: Surroundings): Assembly {
  const parts = lay(surroundings);
  const { config, store, workflows, audit, alerts, events, hub, reader, runs, log } = parts;
  // The chats give commands, and also bring one.
  const dispatch: Dispatch = (...given) => dispatcher.dispatch(...given);
  const failingParts = (): string[] =>
    [TEMPORAL_ALERT, STORAGE_ALERT].filter(
      (part) => alerts.isRaised(part) || (part === TEMPORAL_ALERT && !workflows.isReachable),
    );

  hub.screenEvents(screenOf(parts));
  logChanges(parts);
  scheduleRuns(parts);
  const milestones = new Milestones(parts);
  const checkouts = createCheckouts({ ...parts, milestones });
  const { moves } = checkouts;
  const planning = createPlans(parts);
  const dependencies = createDependencies({ ...parts, milestones });
  const approvals = createApprovals(parts);
  const tools = new SessionTools(parts);
  const delegation = createDelegation({
    ...parts,
    tools,
    milestones,
    plans: planning.plans,
    asks: approvals.asks,
  });
  const reviews = createReviews({ ...parts, tools, rolesKnownTo: delegation.rolesKnownTo });
  const checks = createChecks(parts, [
    delegation.integrationCheck,
    verifyCheck(parts),
    secretsCheck(parts),
    ...reviews.checks,
    ...planning.checks,
    delegation.returnCheck,
  ]);
  const memory = createMemory({ ...parts, tools });
  const brakes = createBrakes(parts);
  const budgets = new Budgets({ ...parts, brakes });
  const { limits } = budgets;
  const prompting = createPrompting({
    ...parts,
    budgets,
    tools,
    briefers: [delegation.brief, memory.brief],
    anchorsOf: memory.anchorsOf,
    diffFor: reviews.diffFor,
  });
  const handover = createHandover({ ...parts, moves, prompts: prompting.prompts });
  const environments = createEnvironments({ ...parts, intervalMinutes: config.env_check_interval_minutes });
  const provisioning = createProvisioning({ ...parts, environments });
  new Gates({ ...parts, milestones });
  showTrouble(parts);
  sweepDeafWorkflows({ ...parts, changes: runs.lifecycle.changes });
  const billing = createBilling({ ...parts, config: config.cost });
  const account = createAccount({ ...parts, reviews: reviews.table });
  const channels = new Channels(config.channels, alerts, log);
  const notifications = createNotifications({
    ...parts,
    channels,
    dispatch,
    publicUrl: config.server.public_url,
  });

  const capabilities: Capability[] = [
    events,
    audit,
    createCredentials(parts),
    createReload(parts),
    new StorageWatch(parts),
    parts.ledger,
    hub,
    parts.fleet,
    parts.keeper,
    parts.manifests,
    runs,
    createBackups(parts),
    new CatchUp(parts),
    milestones,
    checkouts,
    planning,
    { commands: roleHandlers(parts.roles, runs) },
    dependencies,
    createRetirement({ ...parts, milestones, moves, plans: planning.plans }),
    checks,
    { commands: secretHandlers(parts) },
    memory,
    prompting,
    handover,
    createAdoption(parts),
    approvals,
    environments,
    provisioning,
    brakes,
    budgets,
    billing,
    createCostReport({ ...parts, limits, bills: billing.bills }),
    createStatus(parts),
    createOverview(parts),
    account,
    createMetrics({ ...parts, limits, failingParts }),
    createUpgrades(parts),
    createRetention(parts),
    createDoctor({ ...parts, channels }),
    notifications,
    createRouting({ ...parts, targets: channels.targets, notifier: notifications.notifier }),
    parts.outbox,
  ];
  const dispatcher: Dispatcher = new Dispatcher(
    store,
    audit,
    capabilities.flatMap(({ commands = [] }) => commands),
  );
  store.seal();

  const app = buildHttpServer({
    ...parts,
    dispatcher,
    failingParts,
    downloads: capabilities.flatMap(({ downloads = [] }) => downloads),
    eventSource: (filter, actor, signal) =>
      reader.follow(runs.directory.eventFilter(filter, actor), actor, signal),
  });
  const activities = Object.assign({}, ...capabilities.map((capability) => capability.activities));
  return { app, capabilities, activities, alerts, hub, dispatch };
}
