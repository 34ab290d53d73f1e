import { readFileSync } from 'node:fs';
import { ProcessIdentity } from '../../platform/processes.js';
import { remoteOf, TestNode } from '../support/nodes.js';
import { Stack } from '../support/stack.js';
import { Link } from './link.js';
import { DELEGATED, DEPENDENCIES, GRAPH, PLAN, PROJECTS, REVIEWED, ROOT, Workload } from './workload.js';

export const NODES = ['one', 'two', 'three'] as const;
export type NodeName = (typeof NODES)[number];

/** A supervisor with embedded Temporal, and three nodes, each with its own opencode, clones and link. */
export class Fleet {
  readonly workload: Workload;
  /** The faults that have struck. Those of opencode can cut a model call off. */
  readonly struck: { target: string; from: number; to: number }[] = [];
  private readonly members = new Map<NodeName, { node: TestNode; link: Link }>();

  private constructor(readonly stack: Stack) {
    this.workload = new Workload(stack.machine);
  }

  static async prepare() {
    const stack = await Stack.prepare({
      // Short enough that the longer faults take a node offline.
      server: { heartbeat_interval_sec: 2 },
      projects: Object.fromEntries(
        GRAPH.map((project) => [
          project,
          { verify: `test -s ${project}.txt`, review: project === REVIEWED ? ['validator'] : [] },
        ]),
      ),
      config: { dependencies: DEPENDENCIES },
    });
    const fleet = new Fleet(stack);
    const remotes = GRAPH.map((project) => [
      project,
      { git: { remote: remoteOf(stack, project).directory } },
    ]);
    stack.machine.writeJson('env-manifest.json', { projects: Object.fromEntries(remotes) });

    for (const name of NODES) {
      const link = await Link.start(stack.ports.http);
      const node = new TestNode(stack, name, PROJECTS, {
        supervisor_url: link.url,
        max_runs: 2,
      });
      fleet.members.set(name, { node, link });
    }
    return fleet;
  }

  async start() {
    const { api } = this.stack;
    await Promise.all([this.stack.startSupervisor(), ...NODES.map((name) => this.member(name).node.start())]);
    for (const name of NODES)
      for (const project of GRAPH)
        await api.environment(project, ({ node, status }) => node === name && status === 'ready');

    await api.start(ROOT);
    await api.call('POST', '/plans', PLAN);
    await api.start(DELEGATED, { role: 'coordinator' });
  }

  member(name: NodeName) {
    const member = this.members.get(name);
    if (!member) throw new Error(`There is no node ${name}.`);
    return member;
  }

  temporal() {
    return this.serverIn('hal/supervisor/temporal');
  }

  opencode(name: NodeName) {
    return this.serverIn(`${name}/data/harnesses/opencode`);
  }

  async destroy() {
    await this.stack.destroy();
    for (const { link } of this.members.values()) link.close();
  }

  private serverIn(folder: string) {
    const record = readFileSync(this.stack.machine.path(folder, 'process.json'), 'utf8');
    return ProcessIdentity.parse(JSON.parse(record).process);
  }
}
