import { HalError } from '../../../protocol/errors.js';
import { planFinished, planStarted } from '../../../protocol/events/index.js';
import { isFinal } from '../../../protocol/records/index.js';
import type { Plan } from '../../../protocol/records/plans.js';
import { planBranch } from '../../../protocol/requests/index.js';
import { type TaskFacts, taskStatesOf } from '../../../protocol/temporal/index.js';
import { plural } from '../../../protocol/text.js';
import { type Capability, defineHook, on, type Subject } from '../../core/index.js';
import { requireInService, runEnded, type RunServices } from '../../runs/index.js';
import type { NewTaskRow, PlanRow, PlanTable, TaskRow } from './table.js';

const WORKFLOW = 'plan';

export const planBegun = defineHook<[plan: PlanRow]>();
export const planEnded = defineHook<[plan: PlanRow]>();

export type PlanDeps = RunServices & { table: PlanTable };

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
  readonly hookHandlers = [
    on(runEnded, ({ id, planId, state }) => {
      if (planId !== null)
        this.deps.registry.signal(keyOf(this.deps.table.get(planId)), 'runEnded', {
          about: `task ${this.deps.table.taskIdOf(id)} is ${state}`,
        });
    }),
  ];
  readonly table: PlanTable;

  constructor(private readonly deps: PlanDeps) {
    const { table, registry } = deps;
    this.table = table;
    registry.declare({
      type: WORKFLOW,
      describe: ({ key }) => {
        const tasks = table.tasksOf(planIdOf(key));
        const summary = `Plan ${planIdOf(key)}: ${plural(tasks.length, 'task')}`;
        return { input: { tasks: tasks.length }, summary, attributes: { project: tasks[0]?.project } };
      },
      onStopped: (key) => this.cancel(table.get(planIdOf(key)), 'a person in Temporal'),
    });
  }

  admit(tasks: NewTaskRow[], by: string, parentId: string | null = null): PlanRow {
    const plan = this.table.add(tasks, parentId);
    this.deps.registry.launch(WORKFLOW, { key: keyOf(plan) });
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
    if (tasks.some(({ state, nodeId }) => state !== 'done' && nodes.isRemoved(nodeId)))
      throw new HalError(
        'unknown_node',
        `The node that has the branch of plan ${plan.id} was removed.`,
        'Run the plan anew.',
      );

    if (plan.state !== 'running') this.requireNodesInService(tasks);

    for (const { id } of again) table.setRun(plan.id, id, null);
    this.announce(plan, by);
    if (plan.state === 'running') return registry.signal(keyOf(plan), 'retry', { by });

    // It goes on as a person's own if the run that submitted it has ended.
    const parentId = runs.table.find(plan.parentId ?? '')?.endedAt === null ? plan.parentId : null;
    const next: PlanRow = { ...plan, parentId, state: 'running', round: plan.round + 1, endedAt: null };
    table.save(next);
    registry.launch(WORKFLOW, { key: keyOf(next) });
    this.deps.hooks.call(planBegun, next);
  }

  cancel(plan: PlanRow, by: string): void {
    if (plan.state !== 'running')
      throw new HalError('plan_finished', `Plan ${plan.id} has ended: it is ${plan.state}.`);
    this.end(plan, 'cancelled');
    this.deps.registry.signal(keyOf(plan), 'cancel', { by });
    // The youngest first, so that no queued task takes the slot of one that was just killed.
    for (const run of this.deps.runs.table.live({ planId: plan.id }).toReversed())
      this.deps.runs.lifecycle.kill(run.id, `Its plan was cancelled by ${by}.`);
  }

  end(plan: PlanRow, state: Exclude<Plan['state'], 'running'>): void {
    this.table.save({ ...plan, state, endedAt: new Date().toISOString() });
    this.deps.registry.close(keyOf(plan));
    this.deps.events.record(planFinished, this.subjectOf(plan), {
      planId: plan.id,
      state,
      branch: planBranch(plan.id),
      returnsTo: plan.parentId ?? undefined,
    });
    this.deps.hooks.call(planEnded, this.table.get(plan.id));
  }

  recordOf(planId: string): Plan {
    const plan = this.table.get(planId);
    const { id, state, parentId, createdAt, endedAt } = plan;
    const rows = this.table.tasksOf(id);
    const states = taskStatesOf(rows.map(factsOf));

    const tasks = rows.map((row) => ({
      id: row.id,
      project: row.project,
      node: this.deps.nodes.nameOf(row.nodeId),
      dependencies: row.parents,
      state: row.runId === null && endedAt !== null ? 'skipped' : (states.get(row.id) ?? 'pending'),
      runId: row.runId,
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
    for (const { state, nodeId } of tasks) {
      const node = this.deps.nodes.get(nodeId);
      if (node && state !== 'done') requireInService(node);
    }
  }

  private announce(plan: PlanRow, by: string): void {
    const tasks = this.table.tasksOf(plan.id).filter(({ runId }) => runId === null).length;
    this.deps.events.record(planStarted, this.subjectOf(plan), { planId: plan.id, tasks, by });
  }

  private subjectOf({ id }: PlanRow): Subject {
    const projects = this.table.tasksOf(id).map(({ project }) => project);
    const owners = new Set(projects.map((project) => this.deps.teams.ofProject(project)));
    // A plan that crosses teams is none of theirs.
    return { project: projects[0], teams: owners.size > 1 ? [] : undefined };
  }
}
