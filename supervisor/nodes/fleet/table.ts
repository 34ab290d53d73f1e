import { ASSUMED_HARNESSES, type HarnessInfo } from '../../../protocol/harnesses.js';
import type { Node, Resources } from '../../../protocol/records/index.js';
import { upgradeAgent } from '../../../protocol/requests/index.js';
import { type Hello, PROTOCOL_VERSION } from '../../../protocol/wire.js';
import { type Actor, HAL, maySee, type Store, VISIBLE, visibleTo } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE nodes (
     id TEXT PRIMARY KEY, name TEXT NOT NULL, hostname TEXT NOT NULL, address TEXT NOT NULL,
     version TEXT NOT NULL, status TEXT NOT NULL, detail TEXT, resources TEXT, capabilities TEXT NOT NULL,
     harnesses TEXT NOT NULL, build TEXT, max_runs INTEGER, draining INTEGER NOT NULL DEFAULT 0, removed INTEGER NOT NULL DEFAULT 0,
     connected_at TEXT NOT NULL, last_heartbeat_at TEXT NOT NULL);
   CREATE UNIQUE INDEX nodes_by_name ON nodes (name) WHERE NOT removed;
   CREATE TABLE node_projects (
     node_id TEXT NOT NULL REFERENCES nodes, project TEXT NOT NULL, directory TEXT NOT NULL,
     PRIMARY KEY (node_id, project));
   CREATE INDEX node_projects_by_project ON node_projects (project);`,
  'ALTER TABLE nodes ADD COLUMN protocol INTEGER NOT NULL DEFAULT 1;',
];

const SELECT = `
  SELECT id, name, hostname, address, status, detail, version, build, resources, harnesses, max_runs AS maxRuns, draining, protocol < ${PROTOCOL_VERSION} AS needsUpgrade,
         connected_at AS connectedAt, last_heartbeat_at AS lastHeartbeatAt,
         (SELECT json_group_array(project) FROM node_projects WHERE node_id = nodes.id) AS projects
  FROM nodes`;

type NodeRow = Omit<Node, 'projects' | 'harnesses' | 'resources' | 'draining' | 'needsUpgrade'> & {
  harnesses: string;
  draining: number;
  needsUpgrade: number;
  projects: string;
  resources: string | null;
};

function toNode(row: NodeRow): Node {
  return {
    ...row,
    draining: row.draining === 1,
    needsUpgrade: row.needsUpgrade === 1,
    projects: JSON.parse(row.projects),
    harnesses: JSON.parse(row.harnesses),
    resources: JSON.parse(row.resources ?? 'null'),
  };
}

/** What is wrong with a shared node may name the directory of another team's project. */
function withoutOthers(node: Node, actor: Actor): Node {
  const projects = node.projects.filter((project) => maySee(actor, project));
  const hidesDetail = node.status === 'degraded' && projects.length < node.projects.length;
  if (!hidesDetail) return { ...node, projects };
  const hidden = "The fleet's admins can see what is wrong.";
  const harnesses = node.harnesses.map((offer) => ({ ...offer, problem: offer.problem && hidden }));
  return { ...node, projects, harnesses, detail: hidden };
}

export class NodeTable {
  constructor(private readonly store: Store) {
    store.migrate('fleet', MIGRATIONS);
  }

  get(id: string): Node | undefined {
    return this.select('WHERE id = ?', id)[0];
  }

  named(name: string): Node | undefined {
    return this.select('WHERE name = ? AND NOT removed', name)[0];
  }

  /** In order of their names. */
  list(): Node[] {
    return this.seenBy(HAL);
  }

  /** A team sees the nodes that have one of its projects. A limit of -1 is none. */
  seenBy(actor: Actor, afterName: string = '', limit: number = -1): Node[] {
    const isOwn = `@visible IS NULL OR id IN (SELECT node_id FROM node_projects WHERE ${VISIBLE})`;
    return this.select(`WHERE name > @afterName AND NOT removed AND (${isOwn}) ORDER BY name LIMIT @limit`, {
      ...visibleTo(actor),
      afterName,
      limit,
    }).map((node) => withoutOthers(node, actor));
  }

  withProject(project: string): Node[] {
    return this.select(
      'WHERE id IN (SELECT node_id FROM node_projects WHERE project = ?) ORDER BY name',
      project,
    );
  }

  /** Whether its agent runs under a launcher that can replace it. */
  canUpgrade(id: string): boolean {
    const select = 'SELECT 1 FROM nodes, json_each(capabilities) WHERE nodes.id = ? AND value = ?';
    return this.store.statement<object>(select).get(id, upgradeAgent.name) !== undefined;
  }

  directoryOf(id: string, project: string): string | undefined {
    const select = 'SELECT directory FROM node_projects WHERE node_id = ? AND project = ?';
    return this.store.statement<{ directory: string }>(select).get(id, project)?.directory;
  }

  projectNames(): string[] {
    const rows = this.store
      .statement<{ project: string }>('SELECT DISTINCT project FROM node_projects')
      .all();
    return rows.map(({ project }) => project);
  }

  /** In order of their names, each with the names of its nodes. */
  projects(afterName: string = ''): { name: string; nodes: string[] }[] {
    return this.store
      .statement<{ name: string; nodes: string }>(
        `SELECT project AS name, json_group_array(nodes.name ORDER BY nodes.name) AS nodes
         FROM node_projects JOIN nodes ON id = node_id WHERE project > ? GROUP BY project ORDER BY project`,
      )
      .all(afterName)
      .map(({ name, nodes }) => ({ name, nodes: JSON.parse(nodes) }));
  }

  /** A new node is offline until its status is set. */
  register(
    {
      nodeId,
      name,
      hostname,
      version,
      projects,
      build,
      capabilities,
      harnesses = ASSUMED_HARNESSES,
      maxRuns,
      protocol,
    }: Hello,
    address: string,
  ): void {
    this.store
      .statement(
        `INSERT INTO nodes (id, name, hostname, address, version, build, capabilities, harnesses, max_runs, protocol, status, connected_at, last_heartbeat_at)
         VALUES (@nodeId, @name, @hostname, @address, @version, @build, @capabilities, @harnesses, @maxRuns, @protocol, 'offline', @now, @now)
         ON CONFLICT (id) DO UPDATE SET name = @name, hostname = @hostname, address = @address,
           version = @version, build = @build, capabilities = @capabilities, harnesses = @harnesses,
           max_runs = @maxRuns, protocol = @protocol, connected_at = @now, last_heartbeat_at = @now`,
      )
      .run({
        nodeId,
        name,
        hostname,
        address,
        version,
        build: build ?? null,
        capabilities: JSON.stringify(capabilities),
        harnesses: JSON.stringify(harnesses),
        maxRuns: maxRuns ?? null,
        protocol,
        now: new Date().toISOString(),
      });

    this.store.statement('DELETE FROM node_projects WHERE node_id = ?').run(nodeId);
    const insert = this.store.statement('REPLACE INTO node_projects VALUES (?, ?, ?)');
    for (const project of projects) insert.run(nodeId, project.name, project.directory);
  }

  /** For a node whose name another has taken. It gets one by which it can still be removed, and no new runs. */
  retire(id: string): void {
    this.store.statement("UPDATE nodes SET name = name || '~' || id WHERE id = ?").run(id);
    this.store.statement('DELETE FROM node_projects WHERE node_id = ?').run(id);
  }

  /** Frees its name, which its runs keep in their records. */
  remove(id: string): void {
    this.store.statement('UPDATE nodes SET removed = 1 WHERE id = ?').run(id);
    this.store.statement('DELETE FROM node_projects WHERE node_id = ?').run(id);
  }

  isRemoved(id: string): boolean {
    return this.store.statement<object>('SELECT 1 FROM nodes WHERE id = ? AND removed').get(id) !== undefined;
  }

  setDraining(id: string, draining: boolean): void {
    this.store.statement('UPDATE nodes SET draining = ? WHERE id = ?').run(Number(draining), id);
  }

  setHarnesses(id: string, harnesses: HarnessInfo[]): void {
    this.store.statement('UPDATE nodes SET harnesses = ? WHERE id = ?').run(JSON.stringify(harnesses), id);
  }

  setStatus(id: string, status: Node['status'], detail: string | null): void {
    this.store.statement('UPDATE nodes SET status = ?, detail = ? WHERE id = ?').run(status, detail, id);
  }

  noteHeartbeat(id: string, at: string, resources: Resources | undefined): void {
    this.store
      .statement('UPDATE nodes SET last_heartbeat_at = ?, resources = coalesce(?, resources) WHERE id = ?')
      .run(at, resources ? JSON.stringify(resources) : null, id);
  }

  private select(clause: string, ...values: unknown[]): Node[] {
    return this.store
      .statement<NodeRow>(`${SELECT} ${clause}`)
      .all(...values)
      .map(toNode);
  }
}
