import { type RunActivities, runActivities, RunRequests } from '../../activities/index.js';
import { resolvePolicy } from '../../protocol/config/intervention.js';
import { graphOf, type ProjectConfig } from '../../protocol/config/supervisor.js';
import { toMicro } from '../../protocol/money.js';
import type { Policy } from '../../protocol/workflows.js';
import type {
  Capability,
  CommandHandler,
  EventLog,
  Settings,
  Store,
  Teams,
  WorkflowKeeper,
} from '../core/index.js';
import type { Fleet, Hub, Jobs, Manifests, PostedRequests, Sessions } from '../nodes/index.js';
import { Admission } from './admission.js';
import { startHandler } from './commands/start.js';
import { steeringHandlers } from './commands/steering.js';
import { harnessOf } from './harness.js';
import { Lifecycle } from './lifecycle.js';
import { RunDirectory } from './lookup.js';
import { RunMessages } from './messages.js';
import { Stays } from './node-history.js';
import { wireReactions } from './reactions.js';
import type { Roles } from './roles/roles.js';
import { Placement } from './scheduling/placement.js';
import { RunTable } from './table.js';
import { WorkflowPort } from './workflow-port.js';
import { wireWorkflows } from './workflows.js';

export interface RunsNeeds {
  settings: Settings;
  teams: Teams;
  store: Store;
  events: EventLog;
  hub: Hub;
  posted: PostedRequests;
  fleet: Fleet;
  sessions: Sessions;
  jobs: Jobs;
  keeper: WorkflowKeeper;
  manifests: Manifests;
  roles: Roles;
}

/** Runs: their admission, their state, their holds, and the commands that steer them. */
export class Runs implements Capability {
  readonly table: RunTable;
  readonly lifecycle: Lifecycle;
  readonly directory: RunDirectory;
  readonly admission: Admission;
  readonly placement: Placement;
  readonly stays: Stays;
  readonly messages: RunMessages;
  readonly port: WorkflowPort;
  readonly requests: RunRequests;
  readonly commands: CommandHandler[];
  readonly activities: RunActivities;

  constructor(private readonly needs: RunsNeeds) {
    const { store, events, hub, fleet, sessions, jobs, keeper } = needs;
    const { nodes, questions } = fleet;
    const table = (this.table = new RunTable(store));
    const lifecycle = (this.lifecycle = new Lifecycle(store, table, events, nodes));
    this.stays = new Stays(store, lifecycle);
    const directory = (this.directory = new RunDirectory(table, nodes, sessions, keeper, this.configOf));
    const messages = (this.messages = new RunMessages(store, table, lifecycle, events));

    wireWorkflows({ table, lifecycle, nodes, keeper });
    this.port = new WorkflowPort({
      table,
      lifecycle,
      messages,
      sessions,
      events,
      jobs,
      keeper,
      nodes,
      policyOf: this.policyOf,
      configOf: this.configOf,
    });
    this.requests = new RunRequests(this.port, hub);
    this.activities = runActivities(this.port);

    const admission = (this.admission = new Admission(table, nodes, lifecycle, events, keeper, {
      budgetOf: this.usualBudgetOf,
      harnessOf: this.harnessOf,
    }));
    const placement = (this.placement = new Placement({
      table,
      nodes,
      lifecycle,
      events,
      posted: needs.posted,
      harnessOf: this.harnessOf,
    }));
    this.commands = [
      startHandler({
        admission,
        placement,
        directory,
        questions,
        configOf: this.configOf,
        manifests: needs.manifests,
        roles: needs.roles,
        isInGraph: this.isInGraph,
      }),
      ...steeringHandlers({ table, directory, lifecycle, messages, sessions, hub, questions }),
    ];
    wireReactions({ table, lifecycle, events, fleet, jobs, messages, requests: needs.posted });

    // A workflow reads its policy with its view, and may be waiting on a timer that the old one set.
    needs.settings.changes.on('reloaded', (changed) => {
      if (changed.includes('auto_intervention') || changed.includes('projects'))
        for (const { id } of table.live()) lifecycle.change(id, { news: 'the config has changed' });
    });
  }

  /** The global policy, and each project's own. */
  policies(): Policy[] {
    const { auto_intervention, projects } = this.needs.settings.config;
    return [resolvePolicy(auto_intervention), ...Object.keys(projects).map(this.policyOf)];
  }

  readonly configOf = (project: string): ProjectConfig => {
    const { projects } = this.needs.settings.config;
    return (Object.hasOwn(projects, project) ? projects[project] : undefined) ?? {};
  };

  readonly isInGraph = (project: string): boolean =>
    [...graphOf(this.needs.settings.config.dependencies)].some(
      ([child, parents]) => child === project || parents.includes(project),
    );

  private readonly harnessOf = (project: string): string => harnessOf(this.configOf(project));

  private readonly usualBudgetOf = (project: string): number | null => {
    const { settings, teams } = this.needs;
    const { run_usd: usd } = {
      ...settings.config.budget,
      ...teams.ofProject(project)?.budget,
      ...this.configOf(project).budget,
    };
    return typeof usd === 'number' ? toMicro(usd) : null;
  };

  readonly policyOf = (project: string): Policy =>
    resolvePolicy(this.needs.settings.config.auto_intervention, this.configOf(project).auto_intervention);
}
