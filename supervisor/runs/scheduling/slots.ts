import type { Node } from '../../../protocol/records/index.js';
import { DELEGATING, type Hold } from '../../../protocol/workflows/index.js';
import { type Capability, type HookHandler, on, type Store } from '../../core/index.js';
import type { NodeTable, Sessions } from '../../nodes/index.js';
import { assignSlot, runEnded, runUpdated } from '../hooks.js';
import { isUnderWay, type RunRow } from '../row.js';
import type { Runs } from '../runs.js';

const MIGRATIONS = [
  `CREATE TABLE slots (run_id TEXT PRIMARY KEY REFERENCES runs (id), node_id TEXT NOT NULL);
   CREATE INDEX slots_by_node ON slots (node_id);`,
];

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
  readonly hookHandlers: HookHandler[];
  private readonly freed = new Set<string>();

  constructor(private readonly deps: { store: Store; runs: Runs; nodes: NodeTable; sessions: Sessions }) {
    deps.store.migrate('scheduling', MIGRATIONS);
    this.hookHandlers = [
      on(assignSlot, (run) => this.settle(run)),
      on(runEnded, ({ id }) => this.release(id)),
      on(runUpdated, () => this.offerFreed()),
    ];
  }

  private settle(run: RunRow): void {
    const { table } = this.deps.runs;
    const holds = table.holdsOf(run.id);
    const others = holds.filter(({ reason }) => reason !== HOLD);
    const wantsOne = isUnderWay(run)
      ? others.every(({ state, reason }) => state === null && reason !== DELEGATING)
      : others.length === 0;
    const heldAt = this.deps.store
      .statement<{ node_id: string }>('SELECT node_id FROM slots WHERE run_id = ?')
      .get(run.id)?.node_id;
    if (wantsOne && heldAt === run.node_id) return;

    if (heldAt !== undefined) this.release(run.id);
    const node = wantsOne ? this.deps.nodes.get(run.node_id) : undefined;
    const hasToWait = node !== undefined && !this.hasRoom(node) && !this.isAtWork(run);
    if (node && !hasToWait) this.take(run);
    if (hasToWait || others.length < holds.length)
      table.setHold(run.id, HOLD, hasToWait ? holdAt(node) : null);
  }

  /** An approval goes straight to its session. Holding the run then would only leave that session unwatched. */
  private isAtWork(run: RunRow): boolean {
    return isUnderWay(run) && this.deps.sessions.viewOf(run.session_id ?? '').turn === null;
  }

  private hasRoom({ id, maxRuns }: Node): boolean {
    const taken = this.deps.store
      .statement<{ count: number }>('SELECT count(*) AS count FROM slots WHERE node_id = ?')
      .get(id);
    return maxRuns === null || (taken?.count ?? 0) < maxRuns;
  }

  private take({ id, node_id, stays_on_node }: RunRow): void {
    this.deps.store.statement('INSERT INTO slots VALUES (?, ?)').run(id, node_id);
    if (!stays_on_node) this.deps.runs.table.update(id, { stays_on_node: 1 });
  }

  private release(runId: string): void {
    const slot = this.deps.store
      .statement<{ node_id: string }>('DELETE FROM slots WHERE run_id = ? RETURNING node_id')
      .get(runId);
    if (slot) this.freed.add(slot.node_id);
  }

  /** Runs that have begun come first, and then the oldest. */
  private offerFreed(): void {
    const { runs, nodes } = this.deps;
    for (const nodeId of this.freed) {
      this.freed.delete(nodeId);
      const node = nodes.get(nodeId);
      if (!node) continue;

      const line = runs.table.liveOnNode(nodeId).filter(({ reason }) => reason === HOLD);
      for (const { id } of line.toSorted((a, b) => Number(isUnderWay(b)) - Number(isUnderWay(a)))) {
        if (this.hasRoom(node)) runs.lifecycle.change(id, { news: 'a slot is free' });
      }
      if (this.hasRoom(node)) runs.placement.reconsiderAround(nodeId);
    }
  }
}
