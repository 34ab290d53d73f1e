import { runActivities, RunRequests } from '../../activities/index.js';
import { resolvePolicy } from '../../protocol/config/intervention.js';
import { graphOf, type ProjectConfig } from '../../protocol/config/supervisor.js';
import { toMicro } from '../../protocol/money.js';
import type { Policy } from '../../protocol/workflows/index.js';
import {
  type Capability,
  combine,
  type EventLog,
  type Hooks,
  on,
  type Settings,
  settingsReloaded,
  type Store,
  type Teams,
  type WorkflowRegistry,
} from '../core/index.js';
import type { Fleet, Hub, Jobs, Manifests, PostedRequests, Sessions } from '../nodes/index.js';
import { Admission } from './admission.js';
import { startHandler } from './commands/start.js';
import { steeringHandlers } from './commands/steering.js';
import { harnessOf } from './harness.js';
import { Lifecycle } from './lifecycle.js';
import { RunLookup } from './lookup.js';
import { RunMessages } from './messages.js';
import { RunNodeHistory } from './node-history.js';
import { followSessionsAndNodes } from './reactions.js';
import type { Roles } from './roles/roles.js';
import { Placement } from './scheduling/placement.js';
import { RunTable } from './table.js';
import { WorkflowPort } from './workflow-port.js';
import { linkRunsToWorkflows } from './workflows.js';

export interface RunsDeps {
  settings: Settings;
  teams: Teams;
  store: Store;
  hooks: Hooks;
  events: EventLog;
  hub: Hub;
  posted: PostedRequests;
  fleet: Fleet;
  sessions: Sessions;
  jobs: Jobs;
  registry: WorkflowRegistry;
  manifests: Manifests;
  roles: Roles;
}

/** Runs: their admission, their state, their holds, and the commands that steer them. */
export class Runs {
  readonly table: RunTable;
  readonly lifecycle: Lifecycle;
  readonly lookup: RunLookup;
  readonly admission: Admission;
  readonly placement: Placement;
  readonly nodeHistory: RunNodeHistory;
  readonly messages: RunMessages;
  readonly port: WorkflowPort;
  readonly requests: RunRequests;
  readonly capability: Capability;

  constructor(private readonly deps: RunsDeps) {
    const { store, hooks, events, hub, fleet, sessions, jobs, registry } = deps;
    const { nodes, questions } = fleet;
    const table = (this.table = new RunTable(store));
    const lifecycle = (this.lifecycle = new Lifecycle(store, table, events, nodes, hooks));
    this.nodeHistory = new RunNodeHistory(store);
    const lookup = (this.lookup = new RunLookup(table, nodes, sessions, registry, hooks, this.configOf));
    const messages = (this.messages = new RunMessages(store, table, lifecycle, events));

    this.port = new WorkflowPort({
      hooks,
      table,
      lifecycle,
      messages,
      sessions,
      events,
      jobs,
      registry,
      nodes,
      policyOf: this.policyOf,
      configOf: this.configOf,
    });
    this.requests = new RunRequests(this.port, hub);

    const admission = (this.admission = new Admission(table, nodes, lifecycle, hooks, events, registry, {
      budgetOf: this.usualBudgetOf,
      harnessOf: this.harnessOf,
    }));
    const placement = (this.placement = new Placement({
      hooks,
      table,
      nodes,
      lifecycle,
      events,
      posted: deps.posted,
      harnessOf: this.harnessOf,
    }));
    const commands = [
      startHandler({
        admission,
        placement,
        lookup,
        questions,
        configOf: this.configOf,
        manifests: deps.manifests,
        roles: deps.roles,
        isInGraph: this.isInGraph,
      }),
      ...steeringHandlers({ table, lookup, lifecycle, messages, sessions, hub, questions }),
    ];
    this.capability = combine(
      {
        commands,
        activities: runActivities(this.port),
        hookHandlers: [
          // A workflow reads its policy with its view, and may be waiting on a timer that the old one set.
          on(settingsReloaded, (changed) => {
            if (changed.includes('auto_intervention') || changed.includes('projects'))
              for (const { id } of table.live()) lifecycle.change(id, { news: 'the config has changed' });
          }),
        ],
      },
      this.nodeHistory,
      linkRunsToWorkflows({ table, lifecycle, nodes, registry }),
      followSessionsAndNodes({ table, lifecycle, messages, requests: deps.posted }),
    );
  }

  /** The global policy, and each project's own. */
  policies(): Policy[] {
    const { auto_intervention, projects } = this.deps.settings.config;
    return [resolvePolicy(auto_intervention), ...Object.keys(projects).map(this.policyOf)];
  }

  readonly configOf = (project: string): ProjectConfig => {
    const { projects } = this.deps.settings.config;
    return (Object.hasOwn(projects, project) ? projects[project] : undefined) ?? {};
  };

  readonly isInGraph = (project: string): boolean =>
    [...graphOf(this.deps.settings.config.dependencies)].some(
      ([child, parents]) => child === project || parents.includes(project),
    );

  private readonly harnessOf = (project: string): string => harnessOf(this.configOf(project));

  private readonly usualBudgetOf = (project: string): number | null => {
    const { settings, teams } = this.deps;
    const { run_usd: usd } = {
      ...settings.config.budget,
      ...teams.ofProject(project)?.budget,
      ...this.configOf(project).budget,
    };
    return typeof usd === 'number' ? toMicro(usd) : null;
  };

  readonly policyOf = (project: string): Policy =>
    resolvePolicy(this.deps.settings.config.auto_intervention, this.configOf(project).auto_intervention);
}
