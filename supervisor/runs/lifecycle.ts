import { isDeepStrictEqual } from 'node:util';
import {
  type EventData,
  type EventType,
  jobFinished,
  runChanged,
  runDone,
  runFailed,
  runKilled,
  runModelChanged,
  runWaiting,
} from '../../protocol/events/index.js';
import { type FinalState, isFinal } from '../../protocol/records/index.js';
import type { Hold, Reason, SignalName } from '../../protocol/temporal/index.js';
import type { NewRowOf, Subject } from '../core/index.js';
import type { NodeServices } from '../nodes/index.js';
import { type HoldTable, PARENT_PAUSE_HOLD, PAUSE_HOLD, PERSON_HOLD } from './holds.js';
import {
  assignSlot,
  objectToSteering,
  recomputeHolds,
  runEnded,
  runPlaced,
  runToldToGoOn,
  runUpdated,
} from './hooks.js';
import { NODE_HOLD, nodeHold } from './node-hold.js';
import { returnsTo, RUN_COLUMNS, type StoredRun } from './run.js';
import { liveState, type ShownState } from './state.js';
import type { RunTable } from './table.js';

const STATE_EVENTS: Partial<Record<StoredRun['state'], typeof runChanged>> = {
  waiting: runWaiting,
  failed: runFailed,
  killed: runKilled,
};

type Fields = Partial<Omit<StoredRun, keyof ShownState | 'id' | 'endedAt'>>;

export interface Change {
  set?: Fields;
  /** Holds by their source. Null lifts. */
  holds?: Record<string, Hold | null>;
  end?: { state: FinalState; reason?: Reason; detail?: string };
  /** Wakes the run's workflow, which needs none for a change of its own. */
  signal?: SignalName | undefined;
  /** The person who has caused it. */
  by?: string | undefined;
}

/** The one place where a run's row is written. */
export class Lifecycle {
  constructor(private readonly deps: NodeServices & { table: RunTable; holds: HoldTable }) {}

  /** `Admission.startRun` is the way in. The state is worked out once all holds are on, so a held run never shows as working. */
  add(row: NewRowOf<typeof RUN_COLUMNS>, onAdded: (run: StoredRun) => void): void {
    this.deps.table.rows.insert(row);
    this.place(row.id, {}, onAdded);
  }

  /** Puts a run on the node that `set` names, with that node's holds. */
  place(runId: string, { set = {}, ...change }: Change, beforeHooks?: (run: StoredRun) => void): void {
    const { table, holds, nodes, hooks } = this.deps;
    const before = table.get(runId);
    if (isFinal(before.state)) return;
    if (set.nodeId && set.nodeId !== before.nodeId) this.abandonJobs(before);
    table.rows.update({ id: runId }, set);
    const run = table.get(runId);
    const node = nodes.get(run.nodeId);
    holds.set(runId, NODE_HOLD, node ? nodeHold(node, run) : null);
    beforeHooks?.(run);
    hooks.call(runPlaced, run);
    this.change(runId, change);
  }

  /** Applies a change and works out the state that follows. A final run never changes. */
  change(runId: string, { set = {}, holds = {}, end, signal, by }: Change): void {
    const { store, hooks, registry, table } = this.deps;
    store.transaction(() => {
      const before = table.get(runId);
      if (isFinal(before.state)) return;

      for (const [source, hold] of Object.entries(holds)) this.deps.holds.set(runId, source, hold);
      const derived = end
        ? { reason: null, detail: null, ...end, endedAt: new Date().toISOString(), epoch: before.epoch + 1 }
        : this.recompute({ ...before, ...set });
      table.rows.update({ id: runId }, { ...set, ...derived });

      const after = table.get(runId);
      if (after.state !== before.state || after.reason !== before.reason) this.logState(after);
      if (signal) registry.signal(runId, signal, { by });
      if (end) registry.close(runId);
      if (end) hooks.call(runEnded, after);
      hooks.call(runUpdated, after);
    });
  }

  kill(runId: string, detail: string): void {
    this.change(runId, { end: { state: 'killed', detail }, signal: 'ended' });
  }

  switchModel(run: StoredRun, model: string, why: string): void {
    if (run.model === model) return;
    this.change(run.id, { set: { model } });
    this.record(run, runModelChanged, { model, why });
  }

  /** Places, rewords or lifts a hold. One that is already so changes nothing, and a new wording wakes nobody. */
  keepHold(runId: string, source: string, hold: Hold | null): void {
    const before = this.deps.holds.find(runId, source);
    const signal = hold ? (before ? undefined : 'held') : 'released';
    if (!isDeepStrictEqual(before, hold)) this.change(runId, { holds: { [source]: hold }, signal });
  }

  /** A person has told the run to go on: it stops waiting for one, and its counters start again. */
  steer(
    runId: string,
    signal: SignalName,
    by: string,
    { force = false }: { force?: boolean | undefined } = {},
  ): void {
    const { hooks, table } = this.deps;
    const objection = hooks.call(objectToSteering, table.get(runId)).find(Boolean);
    if (objection) throw objection;

    this.unblock(runId, signal, by, { [PAUSE_HOLD]: null, [PARENT_PAUSE_HOLD]: null });
    hooks.call(runToldToGoOn, table.get(runId), force ? by : null, signal);
  }

  /** A person has settled what the run was waiting for. Unlike `steer`, that leaves a pause in place. */
  unblock(runId: string, signal: SignalName, by: string, holds: Change['holds'] = {}): void {
    const set = { operatorActions: this.deps.table.get(runId).operatorActions + 1, backoff: null };
    this.change(runId, { set, holds: { ...holds, [PERSON_HOLD]: null }, signal, by });
  }

  /** The live run whose current session an event is about, if its own node sent the event. */
  runOf({ runId, sessionId, node }: Subject): StoredRun | undefined {
    const run = runId ? this.deps.table.find(runId) : undefined;
    return run?.endedAt === null && run.sessionId === sessionId && run.nodeId === node?.id ? run : undefined;
  }

  /** Logs an event about a run. One with a `key` is logged once. */
  record<Data extends EventData>(run: StoredRun, type: EventType<Data>, data: Data, key?: string): void {
    this.deps.events.record(type, { ...this.subjectOf(run), key }, data);
  }

  subjectOf({ id, project, nodeId, sessionId }: StoredRun): Subject {
    return { node: this.deps.nodes.get(nodeId), project, runId: id, sessionId };
  }

  /** The old node's report of their end may take days, and the run must not wait for it. */
  private abandonJobs(run: StoredRun): void {
    const output = 'It ran on the machine that this run has left.';
    for (const jobId of this.deps.jobs.runningOf(run.id))
      this.record(run, jobFinished, { jobId, outcome: 'cancelled', exitCode: null, output });
  }

  private recompute(run: StoredRun): Partial<StoredRun> {
    const { hooks, holds } = this.deps;
    hooks.call(recomputeHolds, run);
    // With a slot it may begin at any moment.
    const staysOnNode = hooks.call(assignSlot, run).includes(true) || run.staysOnNode;
    return { ...liveState(run, holds.allOf(run.id)), staysOnNode };
  }

  private logState(run: StoredRun): void {
    const { state, reason, detail, resultCommit: commit, verified, summary } = run;
    const facts = { reason, detail, returnsTo: returnsTo(run) };
    if (state === 'done') this.record(run, runDone, { commit, verified, summary, ...facts });
    else this.record(run, STATE_EVENTS[state] ?? runChanged, { state, ...facts });
  }
}
