import * as z from 'zod';
import { type Hold, REASONS } from '../../protocol/temporal/index.js';
import { column, type Store, type Table } from '../core/index.js';
import type { StoredRun } from './run.js';
import type { RunTable } from './table.js';

/** The source of the hold under which a run waits for `resume` or `inject`. */
export const PERSON_HOLD = 'person';
export const PAUSE_HOLD = 'pause';
export const PARENT_PAUSE_HOLD = 'parent_pause';
export const RESTORE_HOLD = 'restore';

const COLUMNS = {
  runId: column.text,
  source: column.text,
  state: z.enum(['paused', 'waiting']).nullable(),
  reason: z.enum(REASONS),
  detail: column.text,
};

const toHold = ({ state, reason, detail }: Hold): Hold => ({ state, reason, detail });

/** What keeps runs from going on. Each hold has a source, which alone places and lifts it. */
export class HoldTable {
  private readonly table: Table<'holds', typeof COLUMNS>;

  constructor(
    store: Store,
    private readonly runs: RunTable,
  ) {
    this.table = store.table('holds', COLUMNS);
  }

  /** Oldest first. */
  allOf(runId: string): Hold[] {
    return this.table.all({ runId }).map(toHold);
  }

  find(runId: string, source: string): Hold | null {
    const hold = this.table.find({ runId, source });
    return hold ? toHold(hold) : null;
  }

  liveRunsHeldBy(source: string): StoredRun[] {
    return this.table.all({ source }).flatMap(({ runId }) => this.runs.live({ id: runId }));
  }

  /** Changes no state, so it is for `recomputeHolds` and `runPlaced`. A reworded hold keeps its place. */
  set(runId: string, source: string, hold: Hold | null): void {
    if (hold) this.table.insert({ ...hold, runId, source }, 'update');
    else this.table.delete({ runId, source });
  }
}
