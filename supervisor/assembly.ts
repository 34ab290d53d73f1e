import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import type { Activities } from '../activities/index.js';
import { Installer } from '../platform/installer.js';
import type { Logger } from '../platform/log.js';
import { maskerOf, secretsOf } from '../protocol/config/secrets.js';
import type { SupervisorConfig } from '../protocol/config/supervisor.js';
import { Channels, createNotifications, createRouting } from './chat/index.js';
import {
  AttemptTable,
  createChecks,
  createReviews,
  KnownSecrets,
  secretHandlers,
  secretsCheck,
  verifyCheck,
} from './checks/index.js';
import {
  alertOnFaults,
  Alerts,
  Audit,
  type Capability,
  createReload,
  type Dispatch,
  Dispatcher,
  EventLog,
  EventReader,
  Outbox,
  Projections,
  Settings,
  type Store,
  Teams,
  TEMPORAL_ALERT,
  TEMPORAL_DESTINATIONS,
  Tokens,
  WorkflowKeeper,
  type Workflows,
} from './core/index.js';
import { Budgets, createBilling, createCostReport, Ledger } from './cost/index.js';
import { buildHttpServer } from './http/index.js';
import {
  createCredentials,
  createEnvironments,
  createUpgrades,
  Fleet,
  Hub,
  Jobs,
  Manifests,
  NodeIdentities,
  PostedRequests,
  Sessions,
} from './nodes/index.js';
import {
  CatchUp,
  createBackups,
  createDoctor,
  createMetrics,
  createRetention,
  createRetirement,
  logChanges,
  STORAGE_ALERT,
  StorageWatch,
} from './ops/index.js';
import {
  createCheckouts,
  createDelegation,
  createDependencies,
  createHandover,
  createMemory,
  createPlans,
  createPrompting,
  createProvisioning,
  Gates,
  Milestones,
} from './orchestration/index.js';
import { createAccount, createOverview, createStatus } from './reports/index.js';
import {
  ApprovalInbox,
  createAdoption,
  createApprovals,
  createBrakes,
  roleHandlers,
  Roles,
  Runs,
  scheduleRuns,
  screenOf,
  SessionTools,
  showTrouble,
  sweepDeafWorkflows,
} from './runs/index.js';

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
  // Workflow tasks would starve the loop that accepts connections.
  hub.crowd.changes.on('came', () => outbox.hold(TEMPORAL_DESTINATIONS));
  hub.crowd.changes.on('passed', () => outbox.release(TEMPORAL_DESTINATIONS));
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
