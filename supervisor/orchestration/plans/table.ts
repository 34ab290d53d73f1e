import * as z from 'zod';
import type { RunState } from '../../../protocol/records/index.js';
import { Plan } from '../../../protocol/records/plans.js';
import {
  type Actor,
  column,
  isVisibleTo,
  newId,
  queryBuilder,
  type RowOf,
  type SchemaOf,
  type Store,
  type Table,
} from '../../core/index.js';
import { type RoleSettings, RUN_COLUMNS, type RunsSchema, type StoredRun } from '../../runs/index.js';

const MIGRATIONS = [
  `CREATE TABLE plans (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, state TEXT NOT NULL DEFAULT 'running', parent_id TEXT REFERENCES runs (id),
     round INTEGER NOT NULL DEFAULT 1, created_at TEXT NOT NULL, ended_at TEXT);
   CREATE INDEX plans_by_parent ON plans (parent_id) WHERE parent_id IS NOT NULL;
   CREATE TABLE plan_tasks (
     plan_id TEXT NOT NULL REFERENCES plans (id), id TEXT NOT NULL, project TEXT NOT NULL, node_id TEXT NOT NULL REFERENCES nodes,
     parents TEXT NOT NULL, run_id TEXT UNIQUE REFERENCES runs (id), verify TEXT, model TEXT, role TEXT, role_definition TEXT,
     prompt TEXT NOT NULL, PRIMARY KEY (plan_id, id));
   CREATE TABLE plan_landings (
     plan_id TEXT NOT NULL REFERENCES plans (id), project TEXT NOT NULL, node_id TEXT NOT NULL REFERENCES nodes,
     commit_id TEXT NOT NULL, PRIMARY KEY (plan_id, project));`,
];

const PLAN_COLUMNS = {
  position: column.generated,
  id: column.text,
  state: Plan.shape.state.default('running'),
  /** The run that submitted it, and whose children its tasks are. */
  parentId: column.textOrNull,
  /** A retry of a plan that has ended begins the next, with a workflow of its own. */
  round: column.generated,
  createdAt: column.text,
  endedAt: column.textOrNull,
};
const TASK_COLUMNS = {
  planId: column.text,
  id: column.text,
  project: column.text,
  nodeId: column.text,
  /** The tasks that it depends on. */
  parents: column.json(z.array(z.string())),
  runId: column.textOrNull,
  prompt: column.text,
  verify: column.textOrNull,
  model: column.textOrNull,
  role: column.textOrNull,
  roleDefinition: RUN_COLUMNS.roleDefinition,
};
const LANDING_COLUMNS = {
  planId: column.text,
  project: column.text,
  nodeId: column.text,
  commitId: column.text,
};

type Schema = SchemaOf<'plans', typeof PLAN_COLUMNS> &
  SchemaOf<'planTasks', typeof TASK_COLUMNS> &
  RunsSchema;
type Task = RowOf<typeof TASK_COLUMNS>;

export type PlanRow = RowOf<typeof PLAN_COLUMNS>;
export type NewTaskRow = Omit<Task, 'planId' | 'runId'>;
/** A task with how its run stands. */
export type TaskRow = Pick<Task, 'id' | 'project' | 'nodeId' | 'parents' | 'runId'> &
  Pick<StoredRun, 'reason' | 'detail' | 'summary'> & { state: RunState | null };
/** The last commit that a plan merged in a project. It holds all earlier ones, and outlives the plan's branch. */
export type Landing = RowOf<typeof LANDING_COLUMNS>;

export class PlanTable {
  private readonly db = queryBuilder<Schema>();
  private readonly plans: Table<'plans', typeof PLAN_COLUMNS>;
  private readonly tasks: Table<'planTasks', typeof TASK_COLUMNS>;
  private readonly landings: Table<'planLandings', typeof LANDING_COLUMNS>;

  constructor(private readonly store: Store) {
    store.migrate('plans', MIGRATIONS);
    this.plans = store.table('plans', PLAN_COLUMNS);
    this.tasks = store.table('planTasks', TASK_COLUMNS);
    this.landings = store.table('planLandings', LANDING_COLUMNS);
  }

  find(id: string): PlanRow | undefined {
    return this.plans.find({ id });
  }

  get(id: string): PlanRow {
    return this.plans.get({ id });
  }

  /** Those of which every project is visible. */
  newestFirst({ before, limit }: { before: number; limit: number }, actor: Actor): PlanRow[] {
    const hidden = this.db
      .selectFrom('planTasks')
      .select('planId')
      .where((is) => is.not(isVisibleTo(actor)));
    const all = this.db.selectFrom('plans').selectAll().where('position', '<', before);
    const visible = actor.team === null ? all : all.where('id', 'not in', hidden);
    return this.store.queries.all(visible.orderBy('position', 'desc').limit(limit));
  }

  runningOn(nodeId: string): PlanRow[] {
    return this.plans.all({ state: 'running' }).filter(({ id }) => this.tasks.has({ planId: id, nodeId }));
  }

  submittedBy(runId: string): PlanRow[] {
    return this.plans.all({ parentId: runId });
  }

  tasksOf(planId: string): TaskRow[] {
    return this.store.queries.all(
      this.db
        .selectFrom('planTasks as task')
        .leftJoin('runs', 'runs.id', 'runId')
        .select([
          'task.id',
          'task.project',
          'task.nodeId',
          'parents',
          'runId',
          'state',
          'reason',
          'detail',
          'summary',
        ])
        .where('task.planId', '=', planId)
        .orderBy('task.rowid'),
    );
  }

  assignmentOf(planId: string, id: string): RoleSettings & { prompt: string } {
    const { prompt, verify, model, role, roleDefinition } = this.tasks.get({ planId, id });
    return { prompt, verify, model, role, roleDefinition };
  }

  taskIdOf(runId: string): string | undefined {
    return this.tasks.find({ runId })?.id;
  }

  add(tasks: NewTaskRow[], parentId: string | null): PlanRow {
    const planId = newId('p', (id) => this.plans.has({ id }));
    this.plans.insert({ id: planId, parentId, createdAt: new Date().toISOString() });
    for (const task of tasks) this.tasks.insert({ ...task, planId });
    return this.get(planId);
  }

  save({ id, state, round, parentId, endedAt }: PlanRow): void {
    this.plans.update({ id }, { state, round, parentId, endedAt });
  }

  setRun(planId: string, id: string, runId: string | null): void {
    this.tasks.update({ planId, id }, { runId });
  }

  saveLanding(landing: Landing): void {
    this.landings.insert(landing, 'update');
  }

  landingsOf(planId: string): Landing[] {
    return this.landings.all({ planId });
  }

  landingsOn(nodeId: string): Landing[] {
    return this.landings.all({ nodeId });
  }
}
