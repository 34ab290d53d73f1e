import { HalError } from '../../../protocol/errors.js';
import { planFinished, planStarted } from '../../../protocol/events/index.js';
import { isFinal } from '../../../protocol/records/index.js';
import type { Plan } from '../../../protocol/records/plans.js';
import { planBranch } from '../../../protocol/requests/index.js';
import { plural } from '../../../protocol/text.js';
import { type TaskFacts, taskStatesOf } from '../../../protocol/workflows/index.js';
import {
  type Capability,
  defineHook,
  type EventLog,
  type HookHandler,
  type Hooks,
  on,
  type Subject,
  type Teams,
  type WorkflowRegistry,
} from '../../core/index.js';
import type { NodeTable } from '../../nodes/index.js';
import { requireInService, runEnded, type Runs } from '../../runs/index.js';
import type { NewTaskRow, PlanRow, PlanTable, TaskRow } from './table.js';

const WORKFLOW = 'plan';

export const planBegun = defineHook<[plan: PlanRow]>();
export const planEnded = defineHook<[plan: PlanRow]>();

export interface PlanDeps {
  hooks: Hooks;
  table: PlanTable;
  events: EventLog;
  nodes: NodeTable;
  runs: Runs;
  registry: WorkflowRegistry;
  teams: Teams;
}

export function factsOf({ id, parents, state }: TaskRow): TaskFacts {
  return { id, parents, run: state && (isFinal(state) ? state : 'running') };
}

function keyOf({ id, round }: PlanRow): string {
  return round === 1 ? id : `${id}-retry-${round - 1}`;
}

export function planIdOf(key: string): string {
  return key.replace(/-.*/, '');
}

/** The one place where a plan's state changes. Call it inside a transaction. */
export class Plans implements Capability {
  readonly hookHandlers: HookHandler[];
  readonly table: PlanTable;

  constructor(private readonly deps: PlanDeps) {
    const { table, registry } = deps;
    this.table = table;
    registry.declare({
      type: WORKFLOW,
      describe: (key, generation) => {
        const tasks = table.tasksOf(planIdOf(key));
        const summary = `Plan ${planIdOf(key)}: ${plural(tasks.length, 'task')}`;
        return { input: { key, generation }, summary, attributes: { project: tasks[0]?.project } };
      },
      onStopped: (key) => this.cancel(table.get(planIdOf(key)), 'a person in Temporal'),
    });
    this.hookHandlers = [
      on(runEnded, ({ id, plan_id, state }) => {
        if (plan_id !== null)
          registry.notify(keyOf(table.get(plan_id)), `task ${table.taskIdOf(id)} is ${state}`);
      }),
    ];
  }

  admit(tasks: NewTaskRow[], by: string, parentId: string | null = null): PlanRow {
    const plan = this.table.add(tasks, parentId);
    this.deps.registry.launch(WORKFLOW, keyOf(plan));
    this.announce(plan, by);
    this.deps.hooks.call(planBegun, plan);
    return plan;
  }

  /** The tasks that are done keep their runs, and so do those that are still live. */
  retry(plan: PlanRow, by: string): void {
    const { table, registry, nodes, runs } = this.deps;
    const tasks = table.tasksOf(plan.id);
    const again = tasks.filter(({ state }) => state === 'failed' || state === 'killed');
    if (plan.state === 'done' || (plan.state === 'running' && again.length === 0))
      throw new HalError('plan_finished', `Plan ${plan.id} has no task that was killed or has failed.`);
    if (tasks.some(({ state, node_id }) => state !== 'done' && nodes.isRemoved(node_id)))
      throw new HalError(
        'unknown_node',
        `The node that has the branch of plan ${plan.id} was removed.`,
        'Run the plan anew.',
      );

    if (plan.state !== 'running') this.requireNodesInService(tasks);

    for (const { id } of again) table.setRun(plan.id, id, null);
    this.announce(plan, by);
    if (plan.state === 'running') return registry.notify(keyOf(plan), `${by} retried the plan`);

    // It goes on as a person's own if the run that submitted it has ended.
    const parent_id = runs.table.find(plan.parent_id ?? '')?.ended_at === null ? plan.parent_id : null;
    const next: PlanRow = { ...plan, parent_id, state: 'running', round: plan.round + 1, ended_at: null };
    table.save(next);
    registry.launch(WORKFLOW, keyOf(next));
    this.deps.hooks.call(planBegun, next);
  }

  cancel(plan: PlanRow, by: string): void {
    if (plan.state !== 'running')
      throw new HalError('plan_finished', `Plan ${plan.id} has ended: it is ${plan.state}.`);
    this.end(plan, 'cancelled');
    this.deps.registry.notify(keyOf(plan), `${by} cancelled the plan`);
    // The youngest first, so that no queued task takes the slot of one that was just killed.
    for (const run of this.deps.runs.table
      .live()
      .filter(({ plan_id }) => plan_id === plan.id)
      .toReversed()) {
      this.deps.runs.lifecycle.change(run.id, {
        end: { state: 'killed', detail: `Its plan was cancelled by ${by}.` },
        news: 'the plan was cancelled',
      });
    }
  }

  end(plan: PlanRow, state: Exclude<Plan['state'], 'running'>): void {
    this.table.save({ ...plan, state, ended_at: new Date().toISOString() });
    this.deps.registry.close(keyOf(plan));
    this.deps.events.record(planFinished, this.subjectOf(plan), {
      planId: plan.id,
      state,
      branch: planBranch(plan.id),
      returnsTo: plan.parent_id ?? undefined,
    });
    this.deps.hooks.call(planEnded, this.table.get(plan.id));
  }

  recordOf(planId: string): Plan {
    const plan = this.table.get(planId);
    const { id, state, parent_id: parentId, created_at: createdAt, ended_at: endedAt } = plan;
    const rows = this.table.tasksOf(id);
    const states = taskStatesOf(rows.map(factsOf));

    const tasks = rows.map((row) => ({
      id: row.id,
      project: row.project,
      node: this.deps.nodes.get(row.node_id)?.name ?? row.node_id,
      dependencies: row.parents,
      state: row.run_id === null && endedAt !== null ? 'skipped' : (states.get(row.id) ?? 'pending'),
      runId: row.run_id,
      runState: row.state,
      reason: row.reason,
      detail: row.detail ?? row.summary,
    }));
    return {
      id,
      state,
      branch: planBranch(id),
      parentId,
      tasks,
      ...this.deps.registry.linkTo(keyOf(plan)),
      createdAt,
      endedAt,
    };
  }

  private requireNodesInService(tasks: TaskRow[]): void {
    for (const { state, node_id } of tasks) {
      const node = this.deps.nodes.get(node_id);
      if (node && state !== 'done') requireInService(node);
    }
  }

  private announce(plan: PlanRow, by: string): void {
    const tasks = this.table.tasksOf(plan.id).filter(({ run_id }) => run_id === null).length;
    this.deps.events.record(planStarted, this.subjectOf(plan), { planId: plan.id, tasks, by });
  }

  private subjectOf({ id }: PlanRow): Subject {
    const projects = this.table.tasksOf(id).map(({ project }) => project);
    const owners = new Set(projects.map((project) => this.deps.teams.ofProject(project)));
    // A plan that crosses teams is none of theirs.
    return { project: projects[0], teams: owners.size > 1 ? [] : undefined };
  }
}
