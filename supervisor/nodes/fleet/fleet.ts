import { isDeepStrictEqual } from 'node:util';
import { nodesCommand, projectsCommand } from '../../../protocol/commands/index.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import { nodeChanged, nodeDegraded, nodeOffline, nodeOnline } from '../../../protocol/events/index.js';
import type { Node, Resources } from '../../../protocol/records/index.js';
import type { HeartbeatFrame, Hello } from '../../../protocol/wire.js';
import { type Capability, type CoreServices, handle, maySee, on, toPage } from '../../core/index.js';
import {
  heartbeatReceived,
  nodeAccepted,
  nodeDisconnected,
  nodeRemoved,
  nodeUpdated,
  objectToNode,
} from '../hooks.js';
import type { Hub } from '../hub/hub.js';
import { Liveness } from './liveness.js';
import type { NodeTable } from './table.js';

const TOO_OLD = 'Its agent is too old to be given work. Run `halctl node upgrade`.';

export type FleetDeps = CoreServices & { nodes: NodeTable; hub: Hub; heartbeatTimeoutMs: number };

/** The node registry. */
export class Fleet implements Capability {
  readonly hookHandlers = [
    on(objectToNode, (hello) => this.objectionTo(hello)),
    on(nodeAccepted, (hello, { address, credential }) => {
      const projects = hello.projects.filter(({ name }) => maySee(credential, name));
      this.deps.store.transaction(() => this.register({ ...hello, projects }, address));
    }),
    on(heartbeatReceived, (nodeId, frame) => this.logErrorsOf(() => this.onHeartbeat(nodeId, frame))),
    on(nodeDisconnected, (nodeId, saidGoodbye) => {
      this.liveness.disconnected(nodeId);
      if (saidGoodbye) this.logErrorsOf(() => this.goOffline(nodeId, 'Its agent was stopped.'));
    }),
  ];
  readonly commands = [
    handle(nodesCommand, ({ after, limit }, actor) =>
      toPage(this.nodes.seenBy(actor, after, limit + 1), limit, 'name'),
    ),
    handle(projectsCommand, ({ after, limit }, actor) =>
      toPage(
        this.nodes.projects(after).filter(({ name }) => maySee(actor, name)),
        limit,
        'name',
      ),
    ),
  ];

  private readonly nodes: NodeTable;
  private readonly liveness: Liveness;
  private readonly pendingHeartbeats = new Map<string, { lastHeartbeatAt: string; resources?: Resources }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly deps: FleetDeps) {
    this.nodes = deps.nodes;
    this.liveness = new Liveness(deps.heartbeatTimeoutMs);
  }

  start(): void {
    for (const { id, status } of this.nodes.list()) if (status !== 'offline') this.liveness.expect(id);
    this.timer = setInterval(() => this.logErrorsOf(() => this.tick()), this.liveness.tickMs);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  setDraining(nodeId: string, draining: boolean, by: string): void {
    const before = this.nodes.get(nodeId);
    if (!before || before.draining === draining) return;
    this.nodes.update(nodeId, { draining });
    this.deps.events.record(
      nodeChanged,
      { node: before },
      { change: draining ? 'draining' : 'in_service', by },
    );
    this.deps.hooks.call(nodeUpdated, { ...before, draining });
  }

  /** A node that is connected still hears of the end of its runs, before its connection is closed. */
  remove(nodeId: string, by: string): void {
    this.deps.events.record(nodeChanged, { node: this.nodes.get(nodeId) }, { change: 'removed', by });
    this.nodes.remove(nodeId);
    this.deps.hooks.call(nodeRemoved, nodeId);
    this.deps.store.afterCommit(() => void this.deps.hub.dismiss(nodeId));
  }

  private objectionTo({ nodeId, name }: Hello): HalError | undefined {
    const hint = "To join as a new node, delete node.json from the agent's data folder.";
    if (this.nodes.isRemoved(nodeId))
      return new HalError('node_conflict', `Node ${name} was removed from the fleet.`, hint);

    const namesake = this.nodes.named(name);
    const isTaken = namesake && namesake.id !== nodeId && this.deps.hub.isConnected(namesake.id);
    return isTaken ? new HalError('node_conflict', `Another node named "${name}" is connected.`) : undefined;
  }

  private register(hello: Hello, address: string): void {
    // A machine that was set up afresh takes its name back.
    const namesake = this.nodes.named(hello.name);
    if (namesake && namesake.id !== hello.nodeId) this.nodes.retire(namesake);

    this.nodes.register(hello, address);
    this.liveness.expect(hello.nodeId);

    const node = this.nodes.get(hello.nodeId);
    if (node?.needsUpgrade && !node.detail?.startsWith(TOO_OLD)) this.setStatus(node.id, 'degraded', TOO_OLD);
    else if (node?.status === 'offline') this.setStatus(node.id, 'online', null);
    else if (node) this.deps.hooks.call(nodeUpdated, node);
  }

  private onHeartbeat(nodeId: string, { resources, harnesses, problems: own = [] }: HeartbeatFrame): void {
    this.pendingHeartbeats.set(nodeId, { lastHeartbeatAt: new Date().toISOString(), resources });
    const node = this.nodes.get(nodeId);
    if (node?.resources === null) this.writeHeartbeats();
    if (node && harnesses && !isDeepStrictEqual(harnesses, node.harnesses))
      this.deps.store.transaction(() => {
        this.nodes.update(nodeId, { harnesses });
        this.deps.hooks.call(nodeUpdated, { ...node, harnesses });
      });
    const problems = node?.needsUpgrade ? [TOO_OLD, ...own] : own;
    this.setStatus(nodeId, problems.length > 0 ? 'degraded' : 'online', problems.join(' ') || null);
  }

  private tick(): void {
    for (const nodeId of this.liveness.tick((id) => this.deps.hub.takeHeard(id))) {
      this.goOffline(nodeId, 'It has missed its heartbeats.');
    }
    this.writeHeartbeats();
  }

  /** In one commit a tick, as a large fleet would otherwise keep the disk busy with them. */
  private writeHeartbeats(): void {
    if (this.pendingHeartbeats.size === 0) return;
    const heartbeats = [...this.pendingHeartbeats];
    this.pendingHeartbeats.clear();
    this.deps.store.transaction(() => {
      for (const [nodeId, heartbeat] of heartbeats) this.nodes.update(nodeId, heartbeat);
    });
  }

  private goOffline(nodeId: string, why: string): void {
    this.deps.hub.disconnect(nodeId);
    this.setStatus(nodeId, 'offline', why);
    this.liveness.forget(nodeId);
  }

  private setStatus(nodeId: string, status: Node['status'], detail: string | null): void {
    const { store, events, teams } = this.deps;
    const before = this.nodes.get(nodeId);
    if (!before || (before.status === status && before.detail === detail) || this.nodes.isRemoved(nodeId))
      return;

    const node = { ...before, status, detail };
    store.transaction(() => {
      this.nodes.update(nodeId, { status, detail });
      const subject = { node, teams: teams.namesOf(node.projects) };
      if (detail === null) events.record(nodeOnline, subject, {});
      else if (status === 'offline') events.record(nodeOffline, subject, { detail });
      else events.record(nodeDegraded, { node }, { detail });
      this.deps.hooks.call(nodeUpdated, node);
    });
  }

  /** For timer and socket callbacks, where the error of a full disk would otherwise end the process. */
  private logErrorsOf(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.deps.log.error(`A node's status cannot be recorded: ${messageOf(error)}`);
    }
  }
}
