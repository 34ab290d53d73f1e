import * as z from 'zod';
import type { GateActivities } from '../../../activities/index.js';
import { backoffMs } from '../../../platform/waiting.js';
import { gateFailed } from '../../../protocol/events/index.js';
import { GateOutcome } from '../../../protocol/records/gates.js';
import type { FencingToken } from '../../../protocol/temporal/index.js';
import {
  type Capability,
  column,
  type EventLog,
  on,
  type RowOf,
  settingsReloaded,
  type Store,
  type Table,
} from '../../core/index.js';
import type { Gate } from '../../../protocol/config/gates.js';
import {
  extendRunRecord,
  extendRunView,
  recomputeHolds,
  runAdmitted,
  runPlaced,
  runSteered,
  type StoredRun,
} from '../../runs/index.js';
import { milestoneChanged } from '../milestones/table.js';
import { holdFor, nameOf, outcomeOf } from './outcomes.js';
import { type ProbeDeps, Probes } from './probes.js';

const MIGRATIONS = [
  'CREATE TABLE gate_rounds (run_id TEXT PRIMARY KEY REFERENCES runs (id), number INTEGER NOT NULL, failures INTEGER NOT NULL);',
  "DROP TABLE gate_rounds; DELETE FROM outbox WHERE kind = 'gates.check';",
];

const COLUMNS = {
  runId: column.text,
  /** Null until the round has been checked. */
  outcomes: column.json(z.array(GateOutcome).nullable()),
  forcedBy: column.textOrNull,
  /** A round is one look at all of a run's gates. `failures` counts those before it in a row. */
  round: column.generated,
  failures: column.generated,
  dueAt: column.generated,
};
type GateState = RowOf<typeof COLUMNS>;

const HOLD = 'gate';
const RECHECK = { firstMs: 20_000, ceilingMs: 10 * 60_000 };

export interface GateDeps extends ProbeDeps {
  store: Store;
  events: EventLog;
}

/** Keeps a run that has not begun `queued` until its project's gates hold. Its workflow checks them. */
export class Gates implements Capability {
  readonly activities: GateActivities = {
    checkGate: (fence, round, index) => this.check(fence, round, index),
    recordGates: async ({ runId }, round, outcomes) =>
      this.deps.store.transaction(() => this.record(runId, round, outcomes)),
  };
  readonly hookHandlers = [
    on(runAdmitted, ({ id }, { force, by }) => force && this.table.insert({ runId: id, forcedBy: by })),
    on(runPlaced, (run) => this.startOver(run)),
    on(recomputeHolds, (run) => this.recomputeHold(run)),
    on(runSteered, (run, forcedBy) => {
      if (forcedBy !== null) this.table.insert({ runId: run.id, forcedBy }, 'update');
      this.checkAgain(run);
    }),
    on(milestoneChanged, (project) => {
      for (const run of this.deps.runs.holds.liveRunsHeldBy(HOLD))
        if (this.gatesFor(run).some(({ milestone }) => milestone === project)) this.checkAgain(run);
    }),
    on(settingsReloaded, (changed) => {
      if (changed.includes('projects'))
        for (const run of this.deps.runs.holds.liveRunsHeldBy(HOLD)) this.checkAgain(run);
    }),
    on(extendRunRecord, ({ id }) => ({ gates: this.stateOf(id).outcomes ?? [] })),
    on(extendRunView, (run) => {
      const due = run.sessionId === null ? this.dueRoundOf(run.id) : undefined;
      return due
        ? { gates: { round: due.round, dueAt: due.dueAt, names: this.gatesFor(run).map(nameOf) } }
        : {};
    }),
  ];
  private readonly table: Table<'runGates', typeof COLUMNS>;
  private readonly probes: Probes;

  constructor(private readonly deps: GateDeps) {
    deps.store.migrate('gates', MIGRATIONS);
    this.table = deps.store.table('runGates', COLUMNS);
    this.probes = new Probes(deps);
  }

  /** A run below another passes with its parent, and a person's own work has begun already. */
  private gatesFor({ project, kind, parentId, baseTree }: StoredRun): Gate[] {
    const isExempt = baseTree !== null || parentId !== null || kind === 'checks_only' || kind === 'adopted';
    return isExempt ? [] : (this.deps.runs.configOf(project).gates ?? []);
  }

  private stateOf(runId: string): GateState {
    return (
      this.table.find({ runId }) ?? { runId, outcomes: null, forcedBy: null, round: 0, failures: 0, dueAt: 0 }
    );
  }

  private dueRoundOf(runId: string): GateState | undefined {
    return this.deps.runs.holds.find(runId, HOLD) ? this.stateOf(runId) : undefined;
  }

  /** Gates come last, so that they judge the files that the run will find, and never those of a run that is still at work. */
  private recomputeHold(run: StoredRun): void {
    if (run.sessionId !== null) return;
    const { holds } = this.deps.runs;
    const [gates, own] = [this.gatesFor(run), holds.find(run.id, HOLD)];
    if (gates.length === 0) return own ? holds.set(run.id, HOLD, null) : undefined;

    const { outcomes } = this.stateOf(run.id);
    const isHeldOtherwise = holds
      .allOf(run.id)
      .some(({ reason }) => reason !== own?.reason && reason !== 'no_slot');
    if (isHeldOtherwise && (own || outcomes)) this.startOver(run);
    holds.set(run.id, HOLD, isHeldOtherwise ? null : holdFor(gates, outcomes));
  }

  /** Gives whether the run has gates to pass. */
  private startOver(run: StoredRun): boolean {
    if (this.gatesFor(run).length === 0) return false;
    const round = this.stateOf(run.id).round + 1;
    return this.table.insert({ runId: run.id, round, outcomes: null, failures: 0, dueAt: 0 }, 'update');
  }

  private checkAgain(run: StoredRun): void {
    if (this.startOver(run)) this.deps.runs.lifecycle.change(run.id, { signal: 'gatesChanged' });
  }

  private async check(
    fence: FencingToken,
    round: number,
    index: number,
  ): ReturnType<GateActivities['checkGate']> {
    const { table, port } = this.deps.runs;
    const { version, over } = port.read(fence);
    const [run, due] = [table.get(fence.runId), this.dueRoundOf(fence.runId)];
    const gate = this.gatesFor(run)[index];
    if (over || !gate || due?.round !== round) return { status: 'interrupted', version };

    const finding = await this.probes.take(gate, run, round);
    if (finding === 'running') return { status: 'pending', waitingFor: `the ${nameOf(gate)}`, version };
    return { status: 'checked', outcome: outcomeOf(gate, finding, due), version };
  }

  private record(runId: string, round: number, outcomes: GateOutcome[]): void {
    const { events, runs } = this.deps;
    const due = this.dueRoundOf(runId);
    if (due?.round !== round) return;

    const dueAt = Date.now() + Math.round(backoffMs(due.failures, RECHECK));
    this.table.insert({ runId, outcomes, round: round + 1, failures: due.failures + 1, dueAt }, 'update');
    runs.lifecycle.change(runId, {});

    const subject = runs.lifecycle.subjectOf(runs.table.get(runId));
    for (const outcome of outcomes) {
      const { gate, effect } = outcome;
      const by = effect === 'forced' ? (due.forcedBy ?? undefined) : undefined;
      // The key tells people once, however often a gate is checked.
      if (effect !== 'passed')
        events.record(
          gateFailed,
          { ...subject, key: `${runId}/${effect}/${gate}` },
          { ...outcome, effect, by },
        );
    }
  }
}
