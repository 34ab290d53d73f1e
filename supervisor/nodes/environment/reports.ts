import { type EnvCheck, EnvReport } from '../../../protocol/environment/report.js';
import { type Actor, type Store, VISIBLE, visibleTo } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE env_reports (
     node_id TEXT NOT NULL REFERENCES nodes, project TEXT NOT NULL, at TEXT NOT NULL, spec_digest TEXT NOT NULL,
     to_fix INTEGER NOT NULL, report TEXT NOT NULL, PRIMARY KEY (node_id, project));`,
];

export interface StoredReport {
  nodeId: string;
  check: EnvCheck;
  /** Of the spec that it was checked against. */
  specDigest: string;
  /** The node's own check has found safe fixes, and they are still to be applied. */
  toFix: boolean;
}

interface ReportRow {
  node_id: string;
  node: string;
  project: string;
  at: string;
  spec_digest: string;
  to_fix: number;
  report: string;
}

export interface ReportFilter {
  nodeId: string | undefined;
  project: string | undefined;
}

/** The latest check of each project on each node. One of a project that its node has lost is not shown. */
export class ReportTable {
  constructor(private readonly store: Store) {
    store.migrate('environment', MIGRATIONS);
  }

  get(nodeId: string, project: string): StoredReport | undefined {
    return this.select('node_id = ? AND project = ?', nodeId, project)[0];
  }

  ofNode(nodeId: string): StoredReport[] {
    return this.select('node_id = ? ORDER BY project', nodeId);
  }

  /** A limit of -1 is none. */
  list(
    filter: ReportFilter & {
      driftedOnly: boolean;
      status: string | undefined;
      offset: number;
      limit: number;
    },
    actor: Actor,
  ): EnvCheck[] {
    const clause = `coalesce(node_id = @nodeId, 1) AND coalesce(project = @project, 1) AND ${VISIBLE}
      AND (NOT @driftedOnly OR json_array_length(report, '$.drift') > 0)
      AND coalesce(report ->> 'status' = @status, 1)
      ORDER BY node, project LIMIT @limit OFFSET @offset`;
    const values = { ...filter, driftedOnly: Number(filter.driftedOnly), ...visibleTo(actor) };
    return this.select(clause, values).map(({ check }) => check);
  }

  put({ nodeId, check: { project, at, node: _, ...report }, specDigest, toFix }: StoredReport): void {
    this.store
      .statement('REPLACE INTO env_reports VALUES (?, ?, ?, ?, ?, ?)')
      .run(nodeId, project, at, specDigest, Number(toFix), JSON.stringify(report));
  }

  private select(clause: string, ...values: unknown[]): StoredReport[] {
    const rows = this.store
      .statement<ReportRow>(
        `SELECT env_reports.*, nodes.name AS node
         FROM env_reports JOIN node_projects USING (node_id, project) JOIN nodes ON nodes.id = node_id WHERE ${clause}`,
      )
      .all(...values);
    return rows.map(({ node_id, node, project, at, spec_digest, to_fix, report }) => ({
      nodeId: node_id,
      check: { project, node, at, ...EnvReport.parse(JSON.parse(report)) },
      specDigest: spec_digest,
      toFix: to_fix === 1,
    }));
  }
}
