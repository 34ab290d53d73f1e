import { isDeepStrictEqual } from 'node:util';
import { runChanged, runDone, runFailed, runKilled, runWaiting } from '../../protocol/events/index.js';
import { type FinalState, isFinal } from '../../protocol/records/index.js';
import type { Hold, Reason } from '../../protocol/workflows/index.js';
import type { EventLog, Hooks, Store, Subject } from '../core/index.js';
import type { NodeTable } from '../nodes/index.js';
import {
  assignSlot,
  objectToSteering,
  recomputeHolds,
  runEnded,
  runSignalled,
  runSteered,
  runUpdated,
} from './hooks.js';
import { returnsTo, type RunRow } from './row.js';
import { liveState, type ShownState } from './state.js';
import type { RunTable } from './table.js';

/** The source of the hold under which a run waits for `resume` or `inject`. */
export const PERSON_HOLD = 'person';

export const PAUSE_HOLD = 'pause';
export const PARENT_PAUSE_HOLD = 'parent_pause';
export const RESTORE_HOLD = 'restore';

export interface Change {
  set?: Partial<Omit<RunRow, keyof ShownState | 'id' | 'version' | 'ended_at'>>;
  /** Holds by their source, which alone places and lifts them. Null lifts. */
  holds?: Record<string, Hold | null>;
  end?: { state: FinalState; reason?: Reason; detail?: string };
  /** A few words for the run's workflow, which is then signalled. It needs none for a change of its own. */
  news?: string | undefined;
}

/** The one place where a run's state changes. */
export class Lifecycle {
  constructor(
    private readonly store: Store,
    private readonly table: RunTable,
    private readonly events: EventLog,
    private readonly nodes: NodeTable,
    private readonly hooks: Hooks,
  ) {}

  /** Applies a change and works out the state that follows. A final run never changes. */
  change(runId: string, { set = {}, holds = {}, end, news }: Change): void {
    this.store.transaction(() => {
      const before = this.table.get(runId);
      if (isFinal(before.state)) return;

      for (const [source, hold] of Object.entries(holds)) this.table.setHold(runId, source, hold);
      for (const hook of end ? [] : [recomputeHolds, assignSlot])
        this.hooks.call(hook, { ...before, ...set });
      const shown: ShownState = end
        ? { reason: null, detail: null, ...end }
        : liveState({ ...before, ...set }, this.table.holdsOf(runId));
      const ending = end ? { ended_at: new Date().toISOString(), epoch: before.epoch + 1 } : {};
      this.table.update(runId, { ...set, ...shown, ...ending, version: before.version + 1 });

      const after = this.table.get(runId);
      if (after.state !== before.state || after.reason !== before.reason) this.logState(after);
      if (end) this.hooks.call(runEnded, after);
      if (news !== undefined) this.hooks.call(runSignalled, after, { version: after.version, why: news });
      this.hooks.call(runUpdated, after);
    });
  }

  /** Places, rewords or lifts a hold. One that is already so causes no news. */
  keepHold(runId: string, source: string, hold: Hold | null, news: string): void {
    if (!isDeepStrictEqual(this.table.holdOf(runId, source), hold))
      this.change(runId, { holds: { [source]: hold }, news });
  }

  /** A person has told the run to go on: it stops waiting for one, and its counters start again. */
  touch(runId: string, news: string): void {
    const objection = this.hooks.call(objectToSteering, this.table.get(runId)).find(Boolean);
    if (objection) throw objection;

    const { touches } = this.table.get(runId);
    this.change(runId, {
      set: { touches: touches + 1, backoff: null },
      holds: { [PERSON_HOLD]: null, [PAUSE_HOLD]: null, [PARENT_PAUSE_HOLD]: null },
      news,
    });
    this.hooks.call(runSteered, this.table.get(runId));
  }

  /** A person has settled what the run was waiting for. Unlike `touch`, that leaves a pause in place. */
  unblock(runId: string, news: string): void {
    const { touches } = this.table.get(runId);
    this.change(runId, {
      set: { touches: touches + 1, backoff: null },
      holds: { [PERSON_HOLD]: null },
      news,
    });
  }

  /** The live run whose current session an event is about, if its own node sent the event. */
  runOf({ runId, sessionId, node }: Subject): RunRow | undefined {
    const run = runId ? this.table.find(runId) : undefined;
    return run?.ended_at === null && run.session_id === sessionId && run.node_id === node?.id
      ? run
      : undefined;
  }

  subjectOf({ id, project, node_id, session_id }: RunRow): Subject {
    return { node: this.nodes.get(node_id), project, runId: id, sessionId: session_id };
  }

  private logState(run: RunRow): void {
    const { state, reason, detail } = run;
    if (state === 'done') {
      const outcome = {
        commit: run.result_commit,
        verified: run.verified === 1,
        reason,
        detail,
        summary: run.summary,
      };
      return this.events.record(runDone, this.subjectOf(run), { ...outcome, returnsTo: returnsTo(run) });
    }
    const ownEvents: Partial<Record<RunRow['state'], typeof runChanged>> = {
      waiting: runWaiting,
      failed: runFailed,
      killed: runKilled,
    };
    this.events.record(ownEvents[state] ?? runChanged, this.subjectOf(run), {
      state,
      reason,
      detail,
      returnsTo: returnsTo(run),
    });
  }
}
