import type { RunState } from '../../protocol/records.js';
import type { HandoverCause, Hold } from '../../protocol/workflows.js';
import { type Actor, VISIBLE, visibleTo } from '../access/index.js';
import type { Store } from '../store/index.js';

const MIGRATIONS = [
  `CREATE TABLE runs (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, project TEXT NOT NULL,
     node_id TEXT NOT NULL REFERENCES nodes, goal TEXT, verify TEXT, model TEXT, adopted_session_id TEXT,
     state TEXT NOT NULL DEFAULT 'queued', reason TEXT, detail TEXT, notice TEXT,
     phase TEXT NOT NULL DEFAULT 'working', backoff TEXT, session_id TEXT,
     session_number INTEGER NOT NULL DEFAULT 0, handover TEXT, asked_for_notes INTEGER NOT NULL DEFAULT 0,
     version INTEGER NOT NULL DEFAULT 1, epoch INTEGER NOT NULL DEFAULT 1, touches INTEGER NOT NULL DEFAULT 0,
     branch TEXT, base_commit TEXT, base_tree TEXT, result_commit TEXT, context_folder TEXT NOT NULL DEFAULT '.context',
     verified INTEGER NOT NULL DEFAULT 0, summary TEXT, created_at TEXT NOT NULL, ended_at TEXT);
   CREATE INDEX runs_by_project ON runs (project);
   CREATE INDEX live_runs_by_node ON runs (node_id) WHERE ended_at IS NULL;
   CREATE TABLE holds (
     run_id TEXT NOT NULL REFERENCES runs (id), source TEXT NOT NULL, state TEXT, reason TEXT NOT NULL,
     detail TEXT NOT NULL, PRIMARY KEY (run_id, source));
   CREATE TABLE messages (
     id INTEGER PRIMARY KEY, run_id TEXT NOT NULL REFERENCES runs (id), text TEXT, author TEXT,
     delivered INTEGER NOT NULL DEFAULT 0);
   CREATE INDEX messages_by_run ON messages (run_id);`,
];

/** What a run's workflow is doing when nothing holds it. */
export type Phase = Extract<RunState, 'working' | 'verifying'>;

export interface RunRow {
  position: number;
  id: string;
  project: string;
  node_id: string;
  goal: string | null;
  verify: string | null;
  model: string | null;
  adopted_session_id: string | null;
  state: RunState;
  reason: string | null;
  detail: string | null;
  notice: string | null;
  phase: Phase;
  /** What the run is waiting out, in a sentence. */
  backoff: string | null;
  session_id: string | null;
  session_number: number;
  /** The cause of the handover that is pending. */
  handover: HandoverCause | null;
  asked_for_notes: number;
  version: number;
  epoch: number;
  touches: number;
  branch: string | null;
  base_commit: string | null;
  base_tree: string | null;
  result_commit: string | null;
  context_folder: string;
  verified: number;
  summary: string | null;
  created_at: string;
  ended_at: string | null;
}

export type NewRun = Pick<
  RunRow,
  'id' | 'project' | 'node_id' | 'goal' | 'verify' | 'model' | 'adopted_session_id' | 'notice'
>;

export class RunTable {
  constructor(private readonly store: Store) {
    store.migrate('runs', MIGRATIONS);
  }

  find(id: string): RunRow | undefined {
    return this.select('WHERE id = ?', id)[0];
  }

  get(id: string): RunRow {
    const row = this.find(id);
    if (!row) throw new Error(`There is no run ${id}.`);
    return row;
  }

  live(): RunRow[] {
    return this.select('WHERE ended_at IS NULL');
  }

  liveOnNode(nodeId: string): RunRow[] {
    return this.select('WHERE node_id = ? AND ended_at IS NULL', nodeId);
  }

  /** A project has one live run at most, and that is its latest. */
  latestOf(project: string): RunRow | undefined {
    return this.select('WHERE project = ? ORDER BY position DESC LIMIT 1', project)[0];
  }

  /** Each project's latest run: live ones first, then the newest. */
  latest(actor: Actor): RunRow[] {
    return this.select(
      `WHERE position IN (SELECT max(position) FROM runs GROUP BY project) AND ${VISIBLE}
       ORDER BY ended_at IS NOT NULL, position DESC`,
      visibleTo(actor),
    );
  }

  newestFirst(
    filter: { project: string | undefined; before: number; limit: number },
    actor: Actor,
  ): RunRow[] {
    const ofProject = filter.project === undefined ? '' : 'AND project = @project';
    const clause = `WHERE position < @before AND ${VISIBLE} ${ofProject} ORDER BY position DESC LIMIT @limit`;
    return this.select(clause, { ...filter, ...visibleTo(actor) });
  }

  /** The runs that were live at any moment since `time`, newest first. */
  liveSince(time: string, actor: Actor): RunRow[] {
    const clause = `WHERE (ended_at IS NULL OR ended_at >= @time) AND ${VISIBLE} ORDER BY position DESC`;
    return this.select(clause, { time, ...visibleTo(actor) });
  }

  projectNames(): string[] {
    const rows = this.store.statement<{ project: string }>('SELECT DISTINCT project FROM runs').all();
    return rows.map(({ project }) => project);
  }

  insert(run: NewRun): void {
    this.store
      .statement(
        `INSERT INTO runs (id, project, node_id, goal, verify, model, adopted_session_id, notice, created_at)
         VALUES (@id, @project, @node_id, @goal, @verify, @model, @adopted_session_id, @notice, @now)`,
      )
      .run({ ...run, now: new Date().toISOString() });
  }

  /** A run that has ended is left as it is. */
  update(id: string, columns: Partial<RunRow>): void {
    const assignments = Object.keys(columns).map((column) => `${column} = @${column}`);
    if (assignments.length === 0) return;
    this.store
      .statement(`UPDATE runs SET ${assignments.join(', ')} WHERE id = @id AND ended_at IS NULL`)
      .run({ ...columns, id });
  }

  holdsOf(runId: string): Hold[] {
    return this.store
      .statement<Hold>('SELECT state, reason, detail FROM holds WHERE run_id = ? ORDER BY rowid')
      .all(runId);
  }

  holdOf(runId: string, source: string): Hold | null {
    const select = 'SELECT state, reason, detail FROM holds WHERE run_id = ? AND source = ?';
    return this.store.statement<Hold>(select).get(runId, source) ?? null;
  }

  setHold(runId: string, source: string, hold: Hold | null): void {
    if (!hold)
      return void this.store
        .statement('DELETE FROM holds WHERE run_id = ? AND source = ?')
        .run(runId, source);
    // In place, as the oldest hold is the one that shows.
    this.store
      .statement(
        `INSERT INTO holds VALUES (@runId, @source, @state, @reason, @detail)
         ON CONFLICT DO UPDATE SET state = @state, reason = @reason, detail = @detail`,
      )
      .run({ runId, source, ...hold });
  }

  private select(clause: string, ...values: unknown[]): RunRow[] {
    return this.store.statement<RunRow>(`SELECT * FROM runs ${clause}`).all(...values);
  }
}
