import { type Compilable, sql } from 'kysely';
import { type EnvCheck, EnvReport } from '../../../protocol/environment/report.js';
import {
  type Actor,
  column,
  isVisibleTo,
  queryBuilder,
  type RowOf,
  type SchemaOf,
  type Store,
  type Table,
} from '../../core/index.js';
import type { FleetSchema } from '../fleet/table.js';

const MIGRATIONS = [
  `CREATE TABLE env_reports (
     node_id TEXT NOT NULL REFERENCES nodes, project TEXT NOT NULL, at TEXT NOT NULL, spec_digest TEXT NOT NULL,
     to_fix INTEGER NOT NULL, report TEXT NOT NULL, PRIMARY KEY (node_id, project));`,
];

const COLUMNS = {
  nodeId: column.text,
  project: column.text,
  at: column.text,
  /** Of the spec that it was checked against. */
  specDigest: column.text,
  /** An automatic check has found safe fixes, and they are still to be applied. */
  toFix: column.flag,
  report: column.json(EnvReport),
};

type ReportRow = RowOf<typeof COLUMNS>;
export type StoredReport = Pick<ReportRow, 'nodeId' | 'specDigest' | 'toFix'> & { check: EnvCheck };

const currentReports = queryBuilder<FleetSchema & SchemaOf<'envReports', typeof COLUMNS>>()
  .selectFrom('envReports')
  .innerJoin('nodes', 'id', 'nodeId')
  .selectAll('envReports')
  .select('name as node')
  .where((eb) =>
    eb.exists(
      eb
        .selectFrom('nodeProjects')
        .selectAll()
        .whereRef('nodeId', '=', 'envReports.nodeId')
        .whereRef('project', '=', 'envReports.project'),
    ),
  );

export interface ReportFilter {
  nodeId?: string;
  project?: string;
  status?: string;
  driftedOnly?: boolean;
}

/** The latest check of each project on each node. One of a project that its node has lost is not shown. */
export class ReportTable {
  private readonly table: Table<'envReports', typeof COLUMNS>;

  constructor(private readonly store: Store) {
    this.table = store.migrate('environment', MIGRATIONS).table('envReports', COLUMNS);
  }

  get(nodeId: string, project: string): StoredReport | undefined {
    return this.select(currentReports.where('nodeId', '=', nodeId).where('project', '=', project))[0];
  }

  ofNode(nodeId: string): StoredReport[] {
    return this.select(currentReports.where('nodeId', '=', nodeId).orderBy('project'));
  }

  /** A limit of -1 is none. */
  list(filter: ReportFilter, actor: Actor, offset: number = 0, limit: number = -1): EnvCheck[] {
    const { nodeId, project, status, driftedOnly } = filter;
    let query = currentReports.where(isVisibleTo(actor)).orderBy('node').orderBy('project');
    if (nodeId !== undefined) query = query.where('nodeId', '=', nodeId);
    if (project !== undefined) query = query.where('project', '=', project);
    if (status !== undefined) query = query.where(sql`report ->> 'status'`, '=', status);
    if (driftedOnly) query = query.where(sql`json_array_length(report, '$.drift')`, '>', 0);
    return this.select(query.limit(limit).offset(offset)).map(({ check }) => check);
  }

  put({ check: { project, at, node: _, ...report }, ...row }: StoredReport): void {
    this.table.insert({ ...row, project, at, report }, 'update');
  }

  private select(query: Compilable<ReportRow & { node: string }>): StoredReport[] {
    return this.store.queries
      .all(query)
      .map(({ project, node, at, report, ...row }) => ({ ...row, check: { project, node, at, ...report } }));
  }
}
