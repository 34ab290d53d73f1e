import * as z from 'zod';
import { backoffMs } from '../../../platform/waiting.js';
import type { Gate } from '../../../protocol/config/gates.js';
import { gateFailed } from '../../../protocol/events/index.js';
import type { GateOutcome } from '../../../protocol/records/gates.js';
import { GATE_JOB } from '../../../protocol/requests/index.js';
import {
  type Capability,
  type EventLog,
  type HookHandler,
  on,
  type Outbox,
  type Post,
  settingsReloaded,
  type Store,
} from '../../core/index.js';
import { jobEnded } from '../../nodes/index.js';
import { gatesOf, recomputeHolds, runEnded, runPlaced, type RunRow, runSteered } from '../../runs/index.js';
import { milestoneChanged } from '../milestones/table.js';
import { holdFor, outcomeOf } from './outcomes.js';
import { type ProbeDeps, Probes } from './probes.js';

const MIGRATIONS = [
  'CREATE TABLE gate_rounds (run_id TEXT PRIMARY KEY REFERENCES runs (id), number INTEGER NOT NULL, failures INTEGER NOT NULL);',
];

const HOLD = 'gate';
const RECHECK = { firstMs: 20_000, ceilingMs: 10 * 60_000 };

/** One look at all of a run's gates. `failures` counts those before it in a row. */
interface Round {
  number: number;
  failures: number;
}

export interface GateDeps extends ProbeDeps {
  store: Store;
  events: EventLog;
  outbox: Outbox;
}

/** Keeps a run that has not begun `queued` until its project's gates hold. */
export class Gates implements Capability {
  readonly hookHandlers: HookHandler[];
  private readonly probes: Probes;
  private readonly post: Post<{ runId: string }>;

  constructor(private readonly deps: GateDeps) {
    const { store, outbox } = deps;
    store.migrate('gates', MIGRATIONS);
    this.probes = new Probes(deps);
    this.post = outbox.kind('gates.check', z.object({ runId: z.string() }), ({ runId }) => this.check(runId));

    this.hookHandlers = [
      on(recomputeHolds, (run) => this.settle(run)),
      on(runPlaced, ({ id }) => this.checkAnew(id)),
      on(runSteered, ({ id }) => this.checkAnew(id)),
      on(runEnded, ({ id }) => store.statement('DELETE FROM gate_rounds WHERE run_id = ?').run(id)),
      on(jobEnded, ({ jobId, runId }) => {
        if (runId !== null && jobId.startsWith(GATE_JOB)) this.order(runId);
      }),
      on(milestoneChanged, (project) =>
        this.checkWhere((run) => this.gatesFor(run).some(({ milestone }) => milestone === project)),
      ),
      on(settingsReloaded, (changed) => this.checkWhere(() => changed.includes('projects'))),
    ];
  }

  /** A run below another passes with its parent, and a person's own work has begun already. */
  private gatesFor(run: RunRow): Gate[] {
    const isExempt =
      run.base_tree !== null || run.parent_id !== null || run.checks_only || run.adopted_session_id !== null;
    return isExempt ? [] : (this.deps.runs.configOf(run.project).gates ?? []);
  }

  /** Gates come last, so that they judge the files that the run will find, and never those of a run that is still at work. */
  private settle(run: RunRow): void {
    if (run.session_id !== null) return;
    const { table } = this.deps.runs;
    const [gates, own] = [this.gatesFor(run), table.holdOf(run.id, HOLD)];
    if (gates.length === 0) return own ? table.setHold(run.id, HOLD, null) : undefined;

    if (table.holdsOf(run.id).some(({ reason }) => reason !== own?.reason && reason !== 'no_slot')) {
      table.update(run.id, { gates: null });
      return table.setHold(run.id, HOLD, null);
    }
    table.setHold(run.id, HOLD, holdFor(gates, run.gates === null ? null : gatesOf(run)));
    if (!own && run.gates === null) this.begin(run.id, 0);
  }

  private checkWhere(isConcerned: (run: RunRow) => boolean): void {
    for (const run of this.deps.runs.table.heldBy(HOLD)) if (isConcerned(run)) this.checkAnew(run.id);
  }

  private checkAnew(runId: string): void {
    const { table, lifecycle } = this.deps.runs;
    const run = table.get(runId);
    if (this.gatesFor(run).length === 0) return;
    if (table.holdOf(runId, HOLD)) this.begin(runId, 0);
    if (run.gates !== null)
      lifecycle.change(runId, { set: { gates: null }, news: 'its gates are checked again' });
  }

  private begin(runId: string, failures: number): void {
    this.deps.store
      .statement(
        'INSERT INTO gate_rounds VALUES (?, 1, ?) ON CONFLICT DO UPDATE SET number = number + 1, failures = excluded.failures',
      )
      .run(runId, failures);
    this.order(runId, failures === 0 ? undefined : new Date(Date.now() + backoffMs(failures - 1, RECHECK)));
  }

  private order(runId: string, notBefore?: Date): void {
    this.post({ runId }, { destination: `gates/${runId}`, coalesce: true, notBefore });
  }

  /** The round that is due, if the run is still waiting for its gates. */
  private roundOf(runId: string): Round | undefined {
    if (!this.deps.runs.table.holdOf(runId, HOLD)) return undefined;
    return this.deps.store
      .statement<Round>('SELECT number, failures FROM gate_rounds WHERE run_id = ?')
      .get(runId);
  }

  private async check(runId: string): Promise<void> {
    const round = this.roundOf(runId);
    if (!round) return;

    const run = this.deps.runs.table.get(runId);
    const outcomes: GateOutcome[] = [];
    for (const gate of this.gatesFor(run)) {
      const finding = await this.probes.take(gate, run, round.number);
      if (finding === 'running' || this.roundOf(runId)?.number !== round.number) return;
      outcomes.push(outcomeOf(gate, finding, run));
    }
    this.deps.store.transaction(() => this.record(run, round, outcomes));
  }

  private record(run: RunRow, { failures }: Round, outcomes: GateOutcome[]): void {
    const { events, runs } = this.deps;
    const isHeld = outcomes.some(({ effect }) => effect === 'held');
    runs.lifecycle.change(run.id, {
      set: { gates: JSON.stringify(outcomes) },
      news: isHeld ? undefined : 'its gates are open',
    });
    if (isHeld) this.begin(run.id, failures + 1);

    for (const outcome of outcomes) {
      const { gate, effect } = outcome;
      if (effect === 'passed') continue;

      const by = effect === 'forced' ? (run.gates_forced_by ?? undefined) : undefined;
      // The key tells people once, however often a gate is checked.
      events.record(
        gateFailed,
        { ...runs.lifecycle.subjectOf(run), key: `${run.id}/${effect}/${gate}` },
        { ...outcome, effect, by },
      );
    }
  }
}
