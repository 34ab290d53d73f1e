import type { Node } from '../../../protocol/records/index.js';
import { DELEGATING, type Hold, USAGE_LIMIT } from '../../../protocol/temporal/index.js';
import { type Capability, column, on } from '../../core/index.js';
import { type NodeServices, nodeUpdated } from '../../nodes/index.js';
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

/** Lets no more runs work on a node than its max_runs. One that is queued, waiting, paused, delegating or at a usage limit takes no slot. */
export function createSlots(deps: NodeServices & { runs: Runs }): Capability {
  const { store, runs, nodes, sessions } = deps;
  const slots = store.migrate('scheduling', MIGRATIONS).table('slots', COLUMNS);

  /** The nodes on which the change under way has freed a slot. */
  const freed = new Set<string>();

  /** Gives whether the run has a slot now. */
  function assign(run: StoredRun): boolean {
    const { holds } = runs;
    const all = holds.allOf(run.id);
    const others = all.filter(({ reason }) => reason !== HOLD);
    const wantsOne = isUnderWay(run)
      ? others.every(({ state, reason }) => state === null && reason !== DELEGATING && reason !== USAGE_LIMIT)
      : others.length === 0;
    const heldAt = slots.find({ runId: run.id })?.nodeId;

    if (wantsOne && heldAt === run.nodeId) return true;
    if (heldAt !== undefined) release(run.id);

    const node = wantsOne ? nodes.get(run.nodeId) : undefined;
    const hasToWait = node !== undefined && !hasRoom(node) && !isAtWork(run);
    if (hasToWait || others.length < all.length) holds.set(run.id, HOLD, hasToWait ? holdAt(node) : null);
    return node !== undefined && !hasToWait && slots.insert({ runId: run.id, nodeId: node.id });
  }

  /** After an approval the session goes on without a slot. A hold would not stop it, and would leave it unwatched. */
  function isAtWork(run: StoredRun): boolean {
    return isUnderWay(run) && sessions.viewOf(run.sessionId ?? '').turn === null;
  }

  function hasRoom({ id, maxRuns }: Node): boolean {
    return maxRuns === null || slots.all({ nodeId: id }).length < maxRuns;
  }

  function release(runId: string): void {
    for (const { nodeId } of slots.all({ runId })) freed.add(nodeId);
    slots.delete({ runId });
  }

  function offerFreed(): void {
    for (const nodeId of freed) {
      freed.delete(nodeId);
      const node = nodes.get(nodeId);
      if (node && fill(node)) runs.placement.reconsiderAround(node);
    }
  }

  /** Runs that have begun come first, and then the oldest. Gives whether a slot is left. */
  function fill(node: Node): boolean {
    const { table, lifecycle } = runs;
    const line = hasRoom(node) ? table.live({ nodeId: node.id, reason: HOLD }) : [];
    for (const { id } of line.toSorted((a, b) => Number(isUnderWay(b)) - Number(isUnderWay(a)))) {
      if (!hasRoom(node)) break;
      lifecycle.change(id, { signal: 'released' });
    }
    return hasRoom(node);
  }

  return {
    hookHandlers: [
      on(assignSlot, assign),
      // It may have come back with a higher max_runs.
      on(nodeUpdated, fill),
      on(runEnded, ({ id }) => release(id)),
      on(runUpdated, () => offerFreed()),
    ],
  };
}
