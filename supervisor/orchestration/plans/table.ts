import type { RunState } from '../../../protocol/records/index.js';
import type { Plan } from '../../../protocol/records/plans.js';
import { newId, type Store, type Visibility, VISIBLE } from '../../core/index.js';
import type { RoleSettings } from '../../runs/index.js';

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

export interface PlanRow {
  position: number;
  id: string;
  state: Plan['state'];
  /** The run that submitted it, and whose children its tasks are. */
  parent_id: string | null;
  /** A retry of a plan that has ended begins the next, with a workflow of its own. */
  round: number;
  created_at: string;
  ended_at: string | null;
}

export interface TaskRow {
  id: string;
  project: string;
  node_id: string;
  parents: string[];
  run_id: string | null;
  /** These four are its run's. */
  state: RunState | null;
  reason: string | null;
  detail: string | null;
  summary: string | null;
}

export interface Assignment extends RoleSettings {
  prompt: string;
}

/** The last commit that a plan merged in a project. It holds all earlier ones, and outlives the plan's branch. */
export interface Landing {
  plan_id: string;
  project: string;
  node_id: string;
  commit_id: string;
}

export type NewTaskRow = Pick<TaskRow, 'id' | 'project' | 'node_id' | 'parents'> & Assignment;

export class PlanTable {
  constructor(private readonly store: Store) {
    store.migrate('plans', MIGRATIONS);
  }

  find(id: string): PlanRow | undefined {
    return this.select('id = ?', id)[0];
  }

  get(id: string): PlanRow {
    const plan = this.find(id);
    if (!plan) throw new Error(`There is no plan ${id}.`);
    return plan;
  }

  /** Those of which every project is visible. */
  newestFirst(filter: { before: number; limit: number } & Visibility): PlanRow[] {
    const hidden = `SELECT plan_id FROM plan_tasks WHERE NOT ${VISIBLE}`;
    return this.select(
      `position < @before AND (@visible IS NULL OR id NOT IN (${hidden})) ORDER BY position DESC LIMIT @limit`,
      filter,
    );
  }

  runningOn(nodeId: string): PlanRow[] {
    return this.select(
      "state = 'running' AND id IN (SELECT plan_id FROM plan_tasks WHERE node_id = ?)",
      nodeId,
    );
  }

  submittedBy(runId: string): PlanRow[] {
    return this.select('parent_id = ? ORDER BY position', runId);
  }

  tasksOf(planId: string): TaskRow[] {
    return this.store
      .statement<Omit<TaskRow, 'parents'> & { parents: string }>(
        `SELECT tasks.id, tasks.project, tasks.node_id, parents, run_id, state, reason, detail, summary
         FROM plan_tasks AS tasks LEFT JOIN runs ON runs.id = run_id WHERE tasks.plan_id = ? ORDER BY tasks.rowid`,
      )
      .all(planId)
      .map((row) => ({ ...row, parents: JSON.parse(row.parents) }));
  }

  assignmentOf(planId: string, taskId: string): Assignment {
    const select =
      'SELECT prompt, verify, model, role, role_definition FROM plan_tasks WHERE plan_id = ? AND id = ?';
    const assignment = this.store.statement<Assignment>(select).get(planId, taskId);
    if (!assignment) throw new Error(`Plan ${planId} has no task ${taskId}.`);
    return assignment;
  }

  taskIdOf(runId: string): string | undefined {
    return this.store.statement<{ id: string }>('SELECT id FROM plan_tasks WHERE run_id = ?').get(runId)?.id;
  }

  add(tasks: NewTaskRow[], parentId: string | null): PlanRow {
    const planId = newId('p', (taken) => this.find(taken) !== undefined);
    this.store
      .statement('INSERT INTO plans (id, parent_id, created_at) VALUES (?, ?, ?)')
      .run(planId, parentId, new Date().toISOString());
    const insert = this.store.statement(
      'INSERT INTO plan_tasks VALUES (@planId, @id, @project, @node_id, @parents, NULL, @verify, @model, @role, @role_definition, @prompt)',
    );
    for (const task of tasks) insert.run({ ...task, planId, parents: JSON.stringify(task.parents) });
    return this.get(planId);
  }

  save(plan: PlanRow): void {
    this.store
      .statement(
        'UPDATE plans SET state = @state, round = @round, parent_id = @parent_id, ended_at = @ended_at WHERE id = @id',
      )
      .run(plan);
  }

  setRun(planId: string, taskId: string, runId: string | null): void {
    this.store
      .statement('UPDATE plan_tasks SET run_id = ? WHERE plan_id = ? AND id = ?')
      .run(runId, planId, taskId);
  }

  saveLanding(landing: Landing): void {
    this.store
      .statement('REPLACE INTO plan_landings VALUES (@plan_id, @project, @node_id, @commit_id)')
      .run(landing);
  }

  landingsOf(planId: string): Landing[] {
    return this.store.statement<Landing>('SELECT * FROM plan_landings WHERE plan_id = ?').all(planId);
  }

  landingsOn(nodeId: string): Landing[] {
    return this.store.statement<Landing>('SELECT * FROM plan_landings WHERE node_id = ?').all(nodeId);
  }

  private select(clause: string, value: unknown): PlanRow[] {
    return this.store.statement<PlanRow>(`SELECT * FROM plans WHERE ${clause}`).all(value);
  }
}
