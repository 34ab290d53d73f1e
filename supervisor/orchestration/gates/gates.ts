import * as z from 'zod';
import type { GateActivities } from '../../../activities/index.js';
import { backoffMs } from '../../../platform/waiting.js';
import type { Gate } from '../../../protocol/config/gates.js';
import { gateFailed } from '../../../protocol/events/index.js';
import { GateOutcome } from '../../../protocol/records/gates.js';
import type { FencingToken } from '../../../protocol/temporal/index.js';
import { type Capability, column, on, type RowOf, settingsReloaded } from '../../core/index.js';
import {
  extendRunRecord,
  extendRunView,
  recomputeHolds,
  runAdmitted,
  runPlaced,
  runToldToGoOn,
  type StoredRun,
} from '../../runs/index.js';
import type { OrchestrationServices } from '../group.js';
import { milestoneChanged } from '../milestones/table.js';
import { holdFor, nameOf, outcomeOf } from './outcomes.js';
import { gateProbe } from './probes.js';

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

/** Keeps a run that has not begun `queued` until its project's gates hold. Its workflow checks them. */
export function createGates(deps: OrchestrationServices): Capability {
  const { runs, store } = deps;
  const rounds = store.migrate('gates', MIGRATIONS).table('runGates', COLUMNS);
  const probe = gateProbe(deps);

  /** None for a run that has begun, for a child run, or for work that a person began. */
  function gatesFor({ project, kind, parentId, baseTree }: StoredRun): Gate[] {
    const isExempt = baseTree !== null || parentId !== null || kind === 'checks_only' || kind === 'adopted';
    return isExempt ? [] : (runs.configOf(project).gates ?? []);
  }

  function stateOf(runId: string): GateState {
    return (
      rounds.find({ runId }) ?? { runId, outcomes: null, forcedBy: null, round: 0, failures: 0, dueAt: 0 }
    );
  }

  function dueRoundOf(runId: string): GateState | undefined {
    return runs.holds.find(runId, HOLD) ? stateOf(runId) : undefined;
  }

  /** Gates come last, so that they judge the files that the run will find, and never those of a run that is still at work. */
  function recomputeHold(run: StoredRun): void {
    if (run.sessionId !== null) return;
    const { holds } = runs;
    const [gates, own] = [gatesFor(run), holds.find(run.id, HOLD)];
    if (gates.length === 0) return own ? holds.set(run.id, HOLD, null) : undefined;

    const { outcomes } = stateOf(run.id);
    const isHeldOtherwise = holds
      .allOf(run.id)
      .some(({ reason }) => reason !== own?.reason && reason !== 'no_slot');
    if (isHeldOtherwise && (own || outcomes)) startOver(run);
    holds.set(run.id, HOLD, isHeldOtherwise ? null : holdFor(gates, outcomes));
  }

  /** Gives whether the run has gates to pass. */
  function startOver(run: StoredRun): boolean {
    if (gatesFor(run).length === 0) return false;
    const round = stateOf(run.id).round + 1;
    return rounds.insert({ runId: run.id, round, outcomes: null, failures: 0, dueAt: 0 }, 'update');
  }

  function checkAgain(run: StoredRun): void {
    if (startOver(run)) runs.lifecycle.change(run.id, { signal: 'gatesChanged' });
  }

  async function check(
    fence: FencingToken,
    round: number,
    index: number,
  ): ReturnType<GateActivities['checkGate']> {
    const { table, port } = runs;
    const { version, over } = port.read(fence);
    const [run, due] = [table.get(fence.runId), dueRoundOf(fence.runId)];
    const gate = gatesFor(run)[index];
    if (over || !gate || due?.round !== round) return { status: 'interrupted', version };

    const finding = await probe(gate, run, round);
    if (finding === 'running') return { status: 'pending', waitingFor: `the ${nameOf(gate)}`, version };
    return { status: 'checked', outcome: outcomeOf(gate, finding, due), version };
  }

  function record(runId: string, round: number, outcomes: GateOutcome[]): void {
    const due = dueRoundOf(runId);
    if (due?.round !== round) return;

    const dueAt = Date.now() + Math.round(backoffMs(due.failures, RECHECK));
    rounds.insert({ runId, outcomes, round: round + 1, failures: due.failures + 1, dueAt }, 'update');
    runs.lifecycle.change(runId, {});

    const run = runs.table.get(runId);
    for (const outcome of outcomes) {
      const { gate, effect } = outcome;
      const by = effect === 'forced' ? (due.forcedBy ?? undefined) : undefined;
      // The key tells people once, however often a gate is checked.
      if (effect !== 'passed')
        runs.lifecycle.record(run, gateFailed, { ...outcome, effect, by }, `${runId}/${effect}/${gate}`);
    }
  }

  return {
    activities: {
      checkGate: check,
      recordGates: async ({ runId }, round, outcomes) =>
        store.transaction(() => record(runId, round, outcomes)),
    },
    hookHandlers: [
      on(runAdmitted, ({ id }, { force, by }) => force && rounds.insert({ runId: id, forcedBy: by })),
      on(runPlaced, startOver),
      on(recomputeHolds, recomputeHold),
      on(runToldToGoOn, (run, forcedBy) => {
        if (forcedBy !== null) rounds.insert({ runId: run.id, forcedBy }, 'update');
        checkAgain(run);
      }),
      on(milestoneChanged, (project) => {
        for (const run of runs.holds.liveRunsHeldBy(HOLD))
          if (gatesFor(run).some(({ milestone }) => milestone === project)) checkAgain(run);
      }),
      on(settingsReloaded, (changed) => {
        if (changed.includes('projects')) for (const run of runs.holds.liveRunsHeldBy(HOLD)) checkAgain(run);
      }),
      on(extendRunRecord, ({ id }) => ({ gates: stateOf(id).outcomes ?? [] })),
      on(extendRunView, (run) => {
        const due = run.sessionId === null ? dueRoundOf(run.id) : undefined;
        return due ? { gates: { round: due.round, dueAt: due.dueAt, names: gatesFor(run).map(nameOf) } } : {};
      }),
    ],
  };
}
