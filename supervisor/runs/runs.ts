import { resolvePolicy } from '../../protocol/config/intervention.js';
import { graphOf, type ProjectConfig } from '../../protocol/config/supervisor.js';
import { toMicro } from '../../protocol/money.js';
import type { Policy } from '../../protocol/temporal/index.js';
import type { NodeServices } from '../nodes/index.js';
import { Admission } from './admission.js';
import { RunDetails } from './details.js';
import { HoldTable } from './holds.js';
import { Lifecycle } from './lifecycle.js';
import { RunLookup } from './lookup.js';
import { RunMessages } from './messages.js';
import { RunNodeHistory } from './node-history.js';
import { Placement } from './scheduling/placement.js';
import { RunTable } from './table.js';
import { WorkflowPort } from './workflow-port.js';

/** What the parts of `Runs` are made with. */
export type RunParts = NodeServices &
  Pick<
    Runs,
    'table' | 'holds' | 'details' | 'lifecycle' | 'messages' | 'configOf' | 'policyOf' | 'usualBudgetOf'
  >;

/** Runs: their admission, their state and their holds, as the other capabilities use them. */
export class Runs {
  readonly table: RunTable;
  readonly holds: HoldTable;
  readonly details: RunDetails;
  readonly nodeHistory: RunNodeHistory;
  readonly lifecycle: Lifecycle;
  readonly lookup: RunLookup;
  readonly admission: Admission;
  readonly placement: Placement;
  readonly messages: RunMessages;
  readonly port: WorkflowPort;

  constructor(private readonly deps: NodeServices) {
    const { store } = deps;
    const { configOf, policyOf, usualBudgetOf } = this;
    const table = (this.table = new RunTable(store));
    const holds = (this.holds = new HoldTable(store, table));
    const details = (this.details = new RunDetails(store));
    const lifecycle = (this.lifecycle = new Lifecycle({ ...deps, table, holds }));
    const messages = (this.messages = new RunMessages({ store, table, lifecycle }));
    const own = { ...deps, table, holds, details, lifecycle, messages, configOf, policyOf, usualBudgetOf };

    this.nodeHistory = new RunNodeHistory(store);
    this.lookup = new RunLookup(own);
    this.admission = new Admission(own);
    this.placement = new Placement(own);
    this.port = new WorkflowPort(own);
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

  readonly usualBudgetOf = (project: string): number | null => {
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
