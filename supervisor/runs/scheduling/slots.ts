import type { Node } from '../../../protocol/records/index.js';
import { DELEGATING, type Hold } from '../../../protocol/temporal/index.js';
import { type Capability, column, on, type Store, type Table } from '../../core/index.js';
import { type NodeTable, nodeUpdated, type Sessions } from '../../nodes/index.js';
import { assignSlot, runEnded, runUpdated } from '../hooks.js';
import { isUnderWay, type StoredRun } from '../run.js';
import type { Runs } from '../runs.js';

const MIGRATIONS = [
  `CREATE TABLE slots (run_id TEXT PRIMARY KEY REFERENCES runs (id), node_id TEXT NOT NULL);
   CREATE INDEX slots_by_node ON slots (node_id);`,
];

const COLUMNS = { runId: column.text, nodeId: column.text };

const HOLD = 'no_slot';

function holdAt({ name, maxRuns }: Node): Hold {
  return {
    state: null,
    reason: HOLD,
    detail: `Node ${name} is at its max_runs of ${maxRuns}. The run goes on when a slot is free.`,
  };
}

/** Lets no more runs work on a node than its max_runs. One that is queued, waiting, paused or delegating takes no slot. */
export class Slots implements Capability {
  readonly hookHandlers = [
    on(assignSlot, (run) => this.assign(run)),
    // It may have come back with a higher max_runs.
    on(nodeUpdated, (node) => this.fill(node)),
    on(runEnded, ({ id }) => this.release(id)),
    on(runUpdated, () => this.offerFreed()),
  ];
  private readonly table: Table<'slots', typeof COLUMNS>;
  /** The nodes on which the change under way has freed a slot. */
  private readonly freed = new Set<string>();

  constructor(private readonly deps: { store: Store; runs: Runs; nodes: NodeTable; sessions: Sessions }) {
    deps.store.migrate('scheduling', MIGRATIONS);
    this.table = deps.store.table('slots', COLUMNS);
  }

  private assign(run: StoredRun): boolean {
    const { holds } = this.deps.runs;
    const all = holds.allOf(run.id);
    const others = all.filter(({ reason }) => reason !== HOLD);
    const wantsOne = isUnderWay(run)
      ? others.every(({ state, reason }) => state === null && reason !== DELEGATING)
      : others.length === 0;
    const heldAt = this.table.find({ runId: run.id })?.nodeId;

    if (wantsOne && heldAt === run.nodeId) return true;
    if (heldAt !== undefined) this.release(run.id);

    const node = wantsOne ? this.deps.nodes.get(run.nodeId) : undefined;
    const hasToWait = node !== undefined && !this.hasRoom(node) && !this.isAtWork(run);
    if (hasToWait || others.length < all.length) holds.set(run.id, HOLD, hasToWait ? holdAt(node) : null);
    return node !== undefined && !hasToWait && this.table.insert({ runId: run.id, nodeId: node.id });
  }

  /** An approval goes straight to its session. Holding the run then would only leave that session unwatched. */
  private isAtWork(run: StoredRun): boolean {
    return isUnderWay(run) && this.deps.sessions.viewOf(run.sessionId ?? '').turn === null;
  }

  private hasRoom({ id, maxRuns }: Node): boolean {
    return maxRuns === null || this.table.all({ nodeId: id }).length < maxRuns;
  }

  private release(runId: string): void {
    for (const { nodeId } of this.table.all({ runId })) this.freed.add(nodeId);
    this.table.delete({ runId });
  }

  private offerFreed(): void {
    for (const nodeId of this.freed) {
      this.freed.delete(nodeId);
      const node = this.deps.nodes.get(nodeId);
      if (node && this.fill(node)) this.deps.runs.placement.reconsiderAround(node);
    }
  }

  /** Runs that have begun come first, and then the oldest. Gives whether a slot is left. */
  private fill(node: Node): boolean {
    const { table, lifecycle } = this.deps.runs;
    const line = this.hasRoom(node) ? table.live({ nodeId: node.id, reason: HOLD }) : [];
    for (const { id } of line.toSorted((a, b) => Number(isUnderWay(b)) - Number(isUnderWay(a)))) {
      if (!this.hasRoom(node)) break;
      lifecycle.change(id, { signal: 'released' });
    }
    return this.hasRoom(node);
  }
}
