import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import type { Activities } from '../activities/index.js';
import type { Logger } from '../platform/log.js';
import { graphOf, type SupervisorConfig } from '../protocol/config/supervisor.js';
import { Tokens } from './access/index.js';
import { createAccount } from './account/index.js';
import { createAdoption } from './adoption/index.js';
import { Alerts } from './alerts/index.js';
import { ApprovalInbox, createApprovals } from './approvals/index.js';
import { createBilling } from './billing/index.js';
import { createBrakes } from './brakes/index.js';
import { Budgets } from './budgets/index.js';
import type { Capability } from './capability.js';
import { Channels } from './channels/index.js';
import { createCheckouts } from './checkouts/index.js';
import { Checks } from './checks/index.js';
import { type Dispatch, Dispatcher } from './commands/index.js';
import { createCostReport } from './cost/index.js';
import { createDependencies } from './dependencies/index.js';
import { createEnvironments } from './environment/index.js';
import { createCredentials } from './credentials/index.js';
import { EventLog, EventReader } from './events/index.js';
import { Fleet } from './fleet/index.js';
import { createHandover } from './handover/index.js';
import { buildHttpServer } from './http/index.js';
import { Hub, PostedRequests } from './hub/index.js';
import { Jobs } from './jobs/index.js';
import { Ledger } from './ledger/index.js';
import { Manifests } from './manifest/index.js';
import { Milestones } from './milestones/index.js';
import { createNotifications } from './notifications/index.js';
import { Outbox } from './outbox/index.js';
import { createOverview } from './overview/index.js';
import { createPlans } from './plans/index.js';
import { createPrompting } from './prompts/index.js';
import { createProvisioning } from './provisioning/index.js';
import { createRetirement } from './retirement/index.js';
import { createRouting } from './routing/index.js';
import { Runs } from './runs/index.js';
import { scheduleRuns } from './scheduling/index.js';
import { Sessions } from './sessions/index.js';
import { createStatus } from './status/index.js';
import type { Store } from './store/index.js';
import { WorkflowKeeper, type Workflows } from './temporal/index.js';
import { showTrouble, sweepDeafWorkflows } from './trouble/index.js';

export interface Assembly {
  app: FastifyInstance;
  capabilities: Capability[];
  activities: Partial<Activities>;
  alerts: Alerts;
}

/** Builds the supervisor without starting it. Each capability is listed here once, after those that it uses. */
export function assemble(
  config: SupervisorConfig,
  dataFolder: string,
  store: Store,
  workflows: Workflows,
  log: Logger,
): Assembly {
  const { auth_token, public_url, heartbeat_interval_sec, heartbeat_timeout_count } = config.server;
  const heartbeatTimeoutMs = heartbeat_interval_sec * heartbeat_timeout_count * 1000;

  const tokens = new Tokens(store, auth_token);
  const events = new EventLog(store);
  const reader = new EventReader(store, events);
  const outbox = new Outbox(store, log);
  const alerts = new Alerts(store, events);
  const hub = new Hub(store, events, heartbeat_interval_sec, log);
  const posted = new PostedRequests(hub, outbox, log);
  const fleet = new Fleet({ store, events, hub, heartbeatTimeoutMs, log });
  const ledger = new Ledger(store, events, config.cost.prices);
  const { totals } = ledger;
  const sessions = new Sessions(store, events, fleet.nodes);
  const jobs = new Jobs(store, events);
  const keeper = new WorkflowKeeper({ store, outbox, workflows, log });
  const manifests = new Manifests({
    path: config.manifest ?? join(dataFolder, 'env-manifest.json'),
    store,
    events,
    alerts,
    log,
  });
  const runs = new Runs({ config, store, events, hub, posted, fleet, sessions, jobs, keeper, manifests });
  scheduleRuns({ store, runs, fleet, sessions });
  const { nodes } = fleet;
  const milestones = new Milestones({ store, events, outbox, hub, nodes, alerts, manifests, runs });
  const checkouts = createCheckouts({ store, events, hub, fleet, jobs, runs, milestones });
  const planning = createPlans({ store, events, posted, nodes, jobs, runs, keeper });
  const graph = graphOf(config.dependencies);
  const dependencies = createDependencies({
    graph,
    store,
    events,
    outbox,
    hub,
    fleet,
    runs,
    keeper,
    manifests,
    milestones,
  });
  const retirement = createRetirement({
    fleet,
    runs,
    milestones,
    plans: planning.plans,
    moves: checkouts.moves,
  });
  const checks = new Checks({ store, events, posted, runs, jobs, mergeCheck: planning.mergeCheck });
  const inbox = new ApprovalInbox(store, events, fleet.nodes);
  const brakes = createBrakes({ runs, alerts, hub, posted });
  const budgets = new Budgets({
    config,
    store,
    events,
    outbox,
    alerts,
    posted,
    fleet,
    ledger,
    sessions,
    runs,
    inbox,
    brakes,
  });
  const prompting = createPrompting({ config: config.prompts, runs, checks, sessions, budgets });
  const handover = createHandover({
    store,
    events,
    runs,
    sessions,
    moves: checkouts.moves,
    prompts: prompting.prompts,
  });
  const adoption = createAdoption({ runs, sessions, questions: fleet.questions });
  const approvals = createApprovals({ inbox, nodes, store, events, outbox, posted, runs });
  const intervalMinutes = config.env_check_interval_minutes;
  const environments = createEnvironments({
    store,
    events,
    outbox,
    hub,
    fleet,
    manifests,
    workflows,
    intervalMinutes,
    log,
  });
  const provisioning = createProvisioning({
    store,
    events,
    hub,
    posted,
    fleet,
    jobs,
    runs,
    keeper,
    inbox,
    manifests,
    environments,
  });
  showTrouble({ store, events, runs, alerts });
  sweepDeafWorkflows({ store, outbox, alerts, changes: runs.lifecycle.changes });
  const billing = createBilling({ config: config.cost, store, alerts, workflows });
  const status = createStatus({ runs, sessions, alerts, reader });
  const account = createAccount({ store, events, questions: fleet.questions, runs, sessions });
  const costReport = createCostReport({ totals, bills: billing.bills, limits: budgets.limits });
  const channels = new Channels(config.channels, alerts, log);
  // The chats give commands, and also bring one.
  const dispatch: Dispatch = (...given) => dispatcher.dispatch(...given);
  const told = { store, events, reader, outbox, runs, sessions, inbox };
  const notifications = createNotifications({ ...told, channels, dispatch, publicUrl: public_url, log });
  const { notifier } = notifications;
  const routing = createRouting({
    ...told,
    config,
    totals,
    targets: channels.targets,
    alerts,
    nodes,
    jobs,
    workflows,
    notifier,
  });

  const capabilities: Capability[] = [
    createCredentials(tokens, public_url),
    ledger,
    hub,
    fleet,
    keeper,
    manifests,
    runs,
    milestones,
    checkouts,
    planning,
    dependencies,
    retirement,
    checks,
    prompting,
    handover,
    adoption,
    approvals,
    environments,
    provisioning,
    brakes,
    budgets,
    billing,
    costReport,
    status,
    createOverview({ nodes, runs, sessions, alerts }),
    account,
    notifications,
    routing,
    outbox,
  ];
  const dispatcher: Dispatcher = new Dispatcher(
    store,
    capabilities.flatMap(({ commands = [] }) => commands),
  );
  store.seal();

  const app = buildHttpServer({
    tokens,
    publicUrl: public_url,
    dispatcher,
    eventSource: (filter, actor, signal) =>
      reader.follow(runs.directory.eventFilter(filter, actor), actor, signal),
    hub,
    log,
  });
  return {
    app,
    capabilities,
    alerts,
    activities: Object.assign({}, ...capabilities.map(({ activities }) => activities)),
  };
}
