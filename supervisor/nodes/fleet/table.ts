import { sql } from 'kysely';
import * as z from 'zod';
import { ASSUMED_HARNESSES, HarnessInfo } from '../../../protocol/harnesses.js';
import { Node } from '../../../protocol/records/index.js';
import { upgradeAgent } from '../../../protocol/requests/index.js';
import { type Hello, PROTOCOL_VERSION } from '../../../protocol/wire.js';
import {
  type Actor,
  HAL,
  column,
  isVisibleTo,
  maySee,
  queryBuilder,
  type RowOf,
  type SchemaOf,
  type Store,
  type Table,
} from '../../core/index.js';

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

const COLUMNS = {
  ...Node.omit({ projects: true, needsUpgrade: true }).shape,
  resources: column.json(Node.shape.resources),
  harnesses: column.json(z.array(HarnessInfo)),
  /** The names of the requests that its agent handles. */
  capabilities: column.json(z.array(z.string())),
  protocol: column.number,
  draining: column.flag,
  removed: column.flag,
};
const PROJECT_COLUMNS = { nodeId: column.text, project: column.text, directory: column.text };

type NodeRow = RowOf<typeof COLUMNS>;
export type FleetSchema = SchemaOf<'nodes', typeof COLUMNS> &
  SchemaOf<'nodeProjects', typeof PROJECT_COLUMNS>;

const db = queryBuilder<FleetSchema>();
/** The index by name is used only for this very condition. */
const presentNodes = db
  .selectFrom('nodes')
  .selectAll()
  .where(sql<boolean>`NOT removed`);
const projectOwners = db.selectFrom('nodeProjects').select('nodeId');

/** What is wrong with a shared node may name the directory of another team's project. */
function hideOtherTeams(node: Node, actor: Actor): Node {
  const projects = node.projects.filter((project) => maySee(actor, project));
  const hidesDetail = node.status === 'degraded' && projects.length < node.projects.length;
  if (!hidesDetail) return { ...node, projects };
  const hidden = "The fleet's admins can see what is wrong.";
  const harnesses = node.harnesses.map((offer) => ({ ...offer, problem: offer.problem && hidden }));
  return { ...node, projects, harnesses, detail: hidden };
}

export class NodeTable {
  private readonly table: Table<'nodes', typeof COLUMNS>;
  private readonly projectTable: Table<'nodeProjects', typeof PROJECT_COLUMNS>;

  constructor(private readonly store: Store) {
    store.migrate('fleet', MIGRATIONS);
    this.table = store.table('nodes', COLUMNS);
    this.projectTable = store.table('nodeProjects', PROJECT_COLUMNS);
  }

  get(id: string): Node | undefined {
    const row = this.table.find({ id });
    return row && this.toNode(row);
  }

  nameOf(id: string): string {
    return this.table.find({ id })?.name ?? id;
  }

  named(name: string): Node | undefined {
    const row = this.store.queries.first(presentNodes.where('name', '=', name));
    return row && this.toNode(row);
  }

  /** In order of their names. */
  list(): Node[] {
    return this.seenBy(HAL);
  }

  /** A team sees the nodes that have one of its projects. A limit of -1 is none. */
  seenBy(actor: Actor, afterName: string = '', limit: number = -1): Node[] {
    let query = presentNodes.where('name', '>', afterName).orderBy('name').limit(limit);
    if (actor.team) query = query.where('id', 'in', projectOwners.where(isVisibleTo(actor)));
    return this.store.queries.all(query).map((row) => hideOtherTeams(this.toNode(row), actor));
  }

  withProject(project: string): Node[] {
    const query = db
      .selectFrom('nodes')
      .selectAll()
      .where('id', 'in', projectOwners.where('project', '=', project));
    return this.store.queries.all(query.orderBy('name')).map((row) => this.toNode(row));
  }

  /** Whether its agent runs under a launcher that can replace it. */
  canUpgrade(id: string): boolean {
    return this.table.find({ id })?.capabilities.includes(upgradeAgent.name) ?? false;
  }

  directoryOf(nodeId: string, project: string): string | undefined {
    return this.projectTable.find({ nodeId, project })?.directory;
  }

  projectNames(): string[] {
    const query = db.selectFrom('nodeProjects').select('project').distinct();
    return this.store.queries.all(query).map(({ project }) => project);
  }

  /** In order of their names, each with the names of its nodes. */
  projects(afterName: string = ''): { name: string; nodes: string[] }[] {
    const query = db
      .selectFrom('nodeProjects')
      .innerJoin('nodes', 'id', 'nodeId')
      .select(['project', 'name'])
      .where('project', '>', afterName);
    const nodesOf = new Map<string, string[]>();
    for (const { project, name } of this.store.queries.all(query.orderBy('project').orderBy('name')))
      nodesOf.set(project, [...(nodesOf.get(project) ?? []), name]);
    return [...nodesOf].map(([name, nodes]) => ({ name, nodes }));
  }

  /** A new node is offline until its status is set. */
  register(hello: Hello, address: string): void {
    const { nodeId: id, name, hostname, version, capabilities, protocol } = hello;
    const { build = null, maxRuns = null, harnesses = ASSUMED_HARNESSES } = hello;
    const now = new Date().toISOString();
    const agent = { name, hostname, version, capabilities, protocol, build, maxRuns, harnesses };
    const row = { ...agent, address, connectedAt: now, lastHeartbeatAt: now };
    if (this.table.update({ id }, row) === 0) this.table.insert({ ...row, id, status: 'offline' });

    this.projectTable.delete({ nodeId: id });
    for (const { name: project, directory } of hello.projects)
      this.projectTable.insert({ nodeId: id, project, directory }, 'update');
  }

  /** For a node whose name another has taken. It gets one by which it can still be removed, and no new runs. */
  retire({ id, name }: Node): void {
    this.table.update({ id }, { name: `${name}~${id}` });
    this.projectTable.delete({ nodeId: id });
  }

  /** Frees its name, which its runs keep in their records. */
  remove(id: string): void {
    this.table.update({ id }, { removed: true });
    this.projectTable.delete({ nodeId: id });
  }

  isRemoved(id: string): boolean {
    return this.table.has({ id, removed: true });
  }

  update(id: string, changes: Partial<NodeRow>): void {
    this.table.update({ id }, changes);
  }

  private toNode({ capabilities: _capabilities, removed: _removed, protocol, ...node }: NodeRow): Node {
    const projects = this.projectTable.all({ nodeId: node.id }).map(({ project }) => project);
    return Object.assign(node, { projects: projects.toSorted(), needsUpgrade: protocol < PROTOCOL_VERSION });
  }
}
