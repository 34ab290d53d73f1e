import { type SelectQueryBuilder, sql } from 'kysely';
import type { Node } from '../../protocol/records/index.js';
import { isReadOnly } from '../../protocol/roles/role.js';
import { DELEGATING, USAGE_LIMIT } from '../../protocol/temporal/index.js';
import { type Actor, isVisibleTo, type SchemaOf, type Store, type Table } from '../core/index.js';
import { RUN_MIGRATIONS } from './migrations.js';
import { RUN_COLUMNS, type StoredRun } from './run.js';

export type RunOutline = Pick<StoredRun, 'position' | 'id' | 'nodeId' | 'state' | 'reason'>;
export type RunsSchema = SchemaOf<'runs', typeof RUN_COLUMNS>;
type RunQuery = SelectQueryBuilder<RunsSchema, 'runs', StoredRun>;

/** The stored runs. Lists are oldest first, unless they say otherwise. Only `Lifecycle` writes. */
export class RunTable {
  readonly rows: Table<'runs', typeof RUN_COLUMNS>;
  readonly find: (id: string) => StoredRun | undefined;

  constructor(private readonly store: Store) {
    this.rows = store.migrate('runs', RUN_MIGRATIONS).table('runs', RUN_COLUMNS);
    this.find = this.rows.finder('id');
  }

  get(id: string): StoredRun {
    return this.rows.get({ id });
  }

  live(match: Partial<StoredRun> = {}): StoredRun[] {
    return this.rows.all({ ...match, endedAt: null });
  }

  /** For counting and choosing, which whole rows would make several times slower. */
  liveOutlines(actor: Actor): RunOutline[] {
    const outlines = this.from().select(['position', 'id', 'nodeId', 'state', 'reason']);
    const live = this.store.queries.all(outlines.where('endedAt', 'is', null).where(isVisibleTo(actor)));
    // Sorted here, as an ORDER BY would keep SQLite from the index of live runs.
    return live.toSorted((a, b) => a.position - b.position);
  }

  liveOnNode(nodeId: string): StoredRun[] {
    return this.live({ nodeId });
  }

  liveOf(project: string): StoredRun[] {
    return this.live({ project });
  }

  /** The first has the directory, and the rest are in line for it. */
  liveInOwnDirectory(project: string): StoredRun[] {
    return this.live({ project, workspace: 'project' });
  }

  firstInOwnDirectory(project: string): StoredRun | undefined {
    return this.select((runs) =>
      inOwnDirectory(runs, project).where('endedAt', 'is', null).orderBy('position').limit(1),
    )[0];
  }

  childrenOf(parentId: string): StoredRun[] {
    return this.rows.all({ parentId });
  }

  liveChildrenOf(parentId: string): StoredRun[] {
    return this.live({ parentId });
  }

  liveBelow(id: string): StoredRun[] {
    return this.liveChildrenOf(id).flatMap((child) => [child, ...this.liveBelow(child.id)]);
  }

  /** The run, its parent, and so on to the top. */
  lineageOf(run: StoredRun): StoredRun[] {
    return run.parentId === null ? [run] : [run, ...this.lineageOf(this.get(run.parentId))];
  }

  topOf(run: StoredRun): StoredRun {
    return this.lineageOf(run).at(-1) ?? run;
  }

  /** The ids of the run and of all runs below it. */
  familyOf(id: string): string[] {
    return [id, ...this.childrenOf(id).flatMap((child) => this.familyOf(child.id))];
  }

  /** Leaves out a `checks_only` run that failed before its checks, as on a stale clone: it says nothing of the project. */
  lastEndedIn(project: string): StoredRun | undefined {
    return this.select((runs) =>
      inOwnDirectory(runs, project)
        .where('endedAt', 'is not', null)
        .where((is) => is.or([is('kind', '!=', 'checks_only'), is('reason', 'is not', 'start_failed')]))
        .orderBy('endedAt', 'desc')
        .orderBy('position', 'desc')
        .limit(1),
    )[0];
  }

  /** The node where the latest run but one given had a session in the project's own directory, or ended done there. */
  lastWorkedOn(project: string, exceptId: string): string | undefined {
    const [run] = this.select((runs) =>
      inOwnDirectory(runs, project)
        .where((is) => is.or([is('workedOn', 'is not', null), is('state', '=', 'done')]))
        .where('id', '!=', exceptId)
        .orderBy('position', 'desc')
        .limit(1),
    );
    return run?.workedOn ?? run?.nodeId;
  }

  /** The runs that could still go to a node or leave it. */
  movableAround({
    id,
    projects,
  }: Node): Pick<StoredRun, 'id' | 'project' | 'harness' | 'nodeId' | 'reason'>[] {
    return this.store.queries.all(
      this.from()
        .select(['id', 'project', 'harness', 'nodeId', 'reason'])
        // Worded exactly as the partial index. The plus signs keep SQLite from choosing another.
        .where(sql<boolean>`ended_at IS NULL AND NOT stays_on_node`)
        .where(sql<boolean>`(+node_id = ${id} OR +project IN (SELECT value FROM json_each(${projects})))`)
        .orderBy('position'),
    );
  }

  /** Tasks are left out, whose work is on their plan's branch, and readers, who have none. */
  doneInWorktreesOn(nodeId: string): StoredRun[] {
    const done = this.rows.all({ nodeId, workspace: 'worktree', planId: null, state: 'done' });
    return done.filter(({ roleDefinition }) => !isReadOnly(roleDefinition));
  }

  /** The other runs that are at work on a node, in line for one of its slots, or on their way to it. */
  loadOf(nodeId: string, exceptId: string): number {
    const count = this.from()
      .select(({ fn }) => fn.countAll<number>().as('count'))
      .where('endedAt', 'is', null)
      .where(({ fn }) => fn.coalesce('moveTo', 'nodeId'), '=', nodeId)
      .where('id', '!=', exceptId)
      .where((is) =>
        is.or([is('state', 'in', ['working', 'handover', 'verifying']), is('reason', '=', 'no_slot')]),
      )
      .where('reason', 'is not', DELEGATING)
      .where('reason', 'is not', USAGE_LIMIT);
    return this.store.queries.first(count)?.count ?? 0;
  }

  latestOf(project: string): StoredRun | undefined {
    return this.rows.newest({ project, parentId: null });
  }

  /** The live runs, their delegates, and each project's latest: live ones first, then the newest. */
  latest(actor: Actor): StoredRun[] {
    const live = this.from().select('id').where('endedAt', 'is', null);
    const last = this.from()
      .select(({ fn }) => fn.max('position').as('last'))
      .where('parentId', 'is', null)
      .groupBy('project');
    return this.select((runs) =>
      runs
        .where((is) =>
          is.or([
            is('endedAt', 'is', null),
            is('position', 'in', last),
            is('parentId', 'in', live).and('kind', '!=', 'approval'),
          ]),
        )
        .where(isVisibleTo(actor))
        .orderBy((is) => is('endedAt', 'is not', null))
        .orderBy('position', 'desc'),
    );
  }

  newestFirst(
    { project, before, limit }: { project: string | undefined; before: number; limit: number },
    actor: Actor,
  ): StoredRun[] {
    return this.select((runs) =>
      (project === undefined ? runs : runs.where('project', '=', project))
        .where('position', '<', before)
        .where(isVisibleTo(actor))
        .orderBy('position', 'desc')
        .limit(limit),
    );
  }

  /** The runs that were live at any moment since `time`, newest first. */
  liveSince(time: string, actor: Actor): StoredRun[] {
    return this.select((runs) =>
      runs
        .where((is) => is.or([is('endedAt', 'is', null), is('endedAt', '>=', time)]))
        .where(isVisibleTo(actor))
        .orderBy('position', 'desc'),
    );
  }

  projectNames(): string[] {
    return this.store.queries.all(this.from().select('project').distinct()).map(({ project }) => project);
  }

  private from(): SelectQueryBuilder<RunsSchema, 'runs', object> {
    return this.rows.db.selectFrom('runs');
  }

  private select(narrow: (runs: RunQuery) => RunQuery): StoredRun[] {
    return this.store.queries.all(narrow(this.from().selectAll()));
  }
}

function inOwnDirectory(runs: RunQuery, project: string): RunQuery {
  return runs.where('project', '=', project).where('workspace', '=', 'project');
}
