import { isReadOnly } from '../../protocol/roles/role.js';
import { DELEGATING, type Hold } from '../../protocol/workflows/index.js';
import { type Actor, type Store, VISIBLE, visibleTo } from '../core/index.js';
import { isInOwnDirectory, MIGRATIONS, type NewRun, roleOf, type RunRow } from './row.js';

export type { NewRun, RunRow };

export type RunOutline = Pick<RunRow, 'position' | 'id' | 'node_id' | 'state' | 'reason'>;

const IN_OWN_DIRECTORY = 'project = @project AND NOT has_worktree AND NOT is_guest';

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
    return this.select('WHERE ended_at IS NULL').toSorted(byAge);
  }

  /** For counting and choosing, which whole rows would make several times slower. */
  liveOutlines(actor: Actor): RunOutline[] {
    return this.store
      .statement<RunOutline>(
        `SELECT position, id, node_id, state, reason FROM runs WHERE ended_at IS NULL AND ${VISIBLE}`,
      )
      .all(visibleTo(actor))
      .toSorted(byAge);
  }

  liveOnNode(nodeId: string): RunRow[] {
    return this.select('WHERE node_id = ? AND ended_at IS NULL', nodeId).toSorted(byAge);
  }

  /** Oldest first. */
  liveOf(project: string): RunRow[] {
    return this.select('WHERE project = ? AND ended_at IS NULL ORDER BY position', project);
  }

  /** The first has the directory, and the rest are in line for it. */
  liveInOwnDirectory(project: string): RunRow[] {
    return this.liveOf(project).filter(isInOwnDirectory);
  }

  /** Oldest first. */
  childrenOf(id: string): RunRow[] {
    return this.select('WHERE parent_id = ? ORDER BY position', id);
  }

  liveChildrenOf(id: string): RunRow[] {
    return this.select('WHERE parent_id = ? AND ended_at IS NULL', id).toSorted(byAge);
  }

  liveBelow(id: string): RunRow[] {
    return this.liveChildrenOf(id).flatMap((child) => [child, ...this.liveBelow(child.id)]);
  }

  /** The run, its parent, and so on to the top. */
  lineageOf(run: RunRow): RunRow[] {
    return run.parent_id === null ? [run] : [run, ...this.lineageOf(this.get(run.parent_id))];
  }

  topOf(run: RunRow): RunRow {
    return this.lineageOf(run).at(-1) ?? run;
  }

  /** The ids of the run and of all runs below it. */
  familyOf(id: string): string[] {
    const children = this.store.statement<{ id: string }>('SELECT id FROM runs WHERE parent_id = ?').all(id);
    return [id, ...children.flatMap((child) => this.familyOf(child.id))];
  }

  /** A person's done that never came to its checks, as on a stale clone, says nothing of the project. */
  lastEndedIn(project: string): RunRow | undefined {
    const clause = `WHERE ${IN_OWN_DIRECTORY} AND ended_at IS NOT NULL AND NOT (checks_only AND reason IS 'start_failed')
      ORDER BY ended_at DESC, position DESC LIMIT 1`;
    return this.select(clause, { project })[0];
  }

  /** The node where the latest run but one given had a session in the project's own directory, or ended done there. */
  lastWorkedOn(project: string, exceptId: string): string | undefined {
    const clause = `WHERE ${IN_OWN_DIRECTORY} AND (worked_on IS NOT NULL OR state = 'done') AND id != @exceptId
      ORDER BY position DESC LIMIT 1`;
    const [run] = this.select(clause, { project, exceptId });
    return run?.worked_on ?? run?.node_id;
  }

  heldBy(source: string): RunRow[] {
    return this.select(
      'WHERE ended_at IS NULL AND id IN (SELECT run_id FROM holds WHERE source = ?)',
      source,
    );
  }

  /** The runs that could still go to a node or leave it, oldest first. Those of one `group` would be placed alike. */
  movableAround(nodeId: string): { id: string; group: string }[] {
    return this.store
      .statement<{ id: string; group: string }>(
        `SELECT id, json_array(project, harness, node_id, reason) AS "group" FROM runs INDEXED BY movable_runs
         WHERE ended_at IS NULL AND NOT stays_on_node
           AND (node_id = @nodeId OR project IN (SELECT project FROM node_projects WHERE node_id = @nodeId))
         ORDER BY position`,
      )
      .all({ nodeId });
  }

  /** Tasks are left out, whose work is on their plan's branch, and readers, who have none. */
  doneInWorktreesOn(nodeId: string): RunRow[] {
    return this.select(
      "WHERE node_id = ? AND has_worktree AND plan_id IS NULL AND state = 'done'",
      nodeId,
    ).filter((run) => !isReadOnly(roleOf(run)));
  }

  /** The other runs that are at work on a node, in line for one of its slots, or on their way to it. */
  loadOf(nodeId: string, exceptId: string): number {
    const select = `SELECT count(*) AS count FROM runs WHERE ended_at IS NULL AND coalesce(move_to, node_id) = ? AND id != ?
      AND (state IN ('working', 'handover', 'verifying') OR reason = 'no_slot') AND reason IS NOT '${DELEGATING}'`;
    return this.store.statement<{ count: number }>(select).get(nodeId, exceptId)?.count ?? 0;
  }

  latestOf(project: string): RunRow | undefined {
    return this.select('WHERE project = ? AND parent_id IS NULL ORDER BY position DESC LIMIT 1', project)[0];
  }

  /** The live runs, their delegates, and each project's latest: live ones first, then the newest. */
  latest(actor: Actor): RunRow[] {
    return this.select(
      `WHERE (ended_at IS NULL OR position IN (SELECT max(position) FROM runs WHERE parent_id IS NULL GROUP BY project)
         OR parent_id IN (SELECT id FROM runs WHERE ended_at IS NULL) AND duty != 'approval') AND ${VISIBLE}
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
    const given = Object.entries({ ...run, created_at: new Date().toISOString() }).filter(
      ([, value]) => value !== undefined,
    );
    const columns = given.map(([column]) => column);
    this.store
      .statement(
        `INSERT INTO runs (${columns.join(', ')}) VALUES (${columns.map((column) => `@${column}`).join(', ')})`,
      )
      .run(Object.fromEntries(given));
  }

  addBackground(id: string, text: string): void {
    this.update(id, { background: [this.get(id).background, text].filter(Boolean).join('\n\n') });
  }

  /** Replaces those of one source. A node may tell of some after the run's end. */
  setCautions(id: string, source: string, cautions: string[]): void {
    this.store
      .statement("UPDATE runs SET cautions = json_set(cautions, '$.' || ?, json(?)) WHERE id = ?")
      .run(source, JSON.stringify(cautions), id);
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

/** Sorted here, as an ORDER BY would keep SQLite from the index of live runs. */
function byAge(a: RunOutline, b: RunOutline): number {
  return a.position - b.position;
}
