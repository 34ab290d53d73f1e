import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { resolvePolicy } from '../../protocol/config/intervention.js';
import { ErrorCause, REPORT_STATUSES, type Turn } from '../../protocol/turns.js';
import type { Hold, RunView } from '../../protocol/temporal/index.js';
import { sessionOf, turnOf, viewOf } from '../../test/support/views.js';
import { afterPrompt, FRESH_COUNTERS, observe } from '../counters.js';
import { afterHandover, hasFinished } from '../handover/trigger.js';
import { chooseRung } from '../recover/ladder.js';
import { afterFailedCheck } from '../checks/decide.js';
import { decide, type Step } from './decide.js';

const policies = fc
  .record({
    max_prompts: fc.integer({ min: 1, max: 12 }),
    check_retries: fc.nat(3),
    resume_on_idle: fc.record({ enabled: fc.boolean(), max_retries: fc.nat(3) }),
    retry_on_error: fc.record({ enabled: fc.boolean(), max_retries: fc.nat(3) }),
    restart_on_compaction: fc.record({ enabled: fc.boolean() }),
    restart_on_task_complete: fc.record({ enabled: fc.boolean() }),
  })
  .map((config) => resolvePolicy(config));

const turnEnds = fc.record({
  status: fc.constantFrom(...REPORT_STATUSES),
  cause: fc.option(fc.constantFrom(...ErrorCause.unwrap().options), { freq: 2 }),
  interruptedBy: fc.constantFrom(null, null, null, 'hal' as const, 'person' as const),
  progress: fc.boolean(),
});

const happenings = fc.oneof(
  { weight: 12, arbitrary: turnEnds },
  { weight: 5, arbitrary: fc.constantFrom('compaction', 'job begins', 'job ends', 'check passes') },
  { weight: 1, arbitrary: fc.constantFrom('inject', 'restart', 'node leaves', 'node returns') },
);
type Happening = typeof happenings extends fc.Arbitrary<infer Value> ? Value : never;

const AWAY: Hold = { state: null, reason: 'node_offline', detail: '' };

/** The `run` workflow's loop over the pure modules, in a world that does whatever the test says. */
class Simulation {
  promptsSinceTouch = 0;
  view: RunView;

  private counters = FRESH_COUNTERS;
  private turns = 0;
  private checkPasses = false;

  constructor(policy: RunView['policy']) {
    this.view = viewOf(null, { session: null, policy, fallbackModel: 'other/model' });
  }

  /** Takes steps until one only waits, and gives that one. */
  settle(): Step {
    for (let taken = 0; taken < 30; taken++) {
      this.counters = observe(this.counters, this.view);
      const step = decide(this.view, this.counters);
      if (step.kind === 'end' || step.kind === 'wait' || step.kind === 'watch') return step;
      this.take(step);
    }
    throw new Error('The workflow goes round in circles.');
  }

  happen(what: Happening) {
    const { session, holds, operatorActions, awaitsJob } = this.view;
    const isBusy = session?.turn === null;
    const touched = { operatorActions: operatorActions + 1, holds: holds.filter((hold) => hold === AWAY) };

    if (typeof what === 'object' && isBusy) {
      const { status, cause, interruptedBy, progress } = what;
      const tree = progress ? `tree ${this.turns}` : this.counters.tree;
      this.endTurn(turnOf(status, { error: cause && { cause, message: '' }, interruptedBy, tree }));
    }
    if (what === 'compaction' && isBusy)
      this.change({ session: { ...session, compactions: session.compactions + 1 } });
    if (what === 'job begins' && isBusy) this.change({ awaitsJob: true });
    if (what === 'job ends' && awaitsJob)
      this.change({ awaitsJob: false, message: this.view.message ?? { id: 1, by: null } });
    if (what === 'check passes') this.checkPasses = true;
    if (what === 'inject') this.change({ ...touched, message: { id: 1, by: 'ada' } });
    if (what === 'restart' && session)
      this.change({ ...touched, handover: { cause: 'requested', askedForNotes: false } });
    if (what === 'node leaves') this.change({ holds: [...holds, AWAY] });
    if (what === 'node returns') this.change({ holds: holds.filter((hold) => hold !== AWAY) });
    if (this.view.operatorActions !== operatorActions) this.promptsSinceTouch = 0;
  }

  private take(step: Step) {
    switch (step.kind) {
      case 'start':
        return this.prompt(afterPrompt(this.counters), { session: sessionOf(null) });
      case 'deliver':
        if (step.message.by !== null) return this.change({ message: null, session: this.busy() });
        return this.prompt(afterPrompt(this.counters), { message: null });
      case 'check':
        return this.check();
      case 'recover':
        return this.recover(step.turn);
      case 'beginHandover':
        return this.change({ handover: { cause: step.cause, askedForNotes: false } });
      case 'handover':
        if (hasFinished(this.view, step.cause)) return this.change({ handover: null });
        this.promptsSinceTouch++;
        return this.prompt(afterHandover(this.counters, step.cause, this.counters.tree ?? ''), {
          handover: null,
          session: sessionOf(null),
        });
      case 'endTurn':
        return this.endTurn(turnOf('in_progress', { interruptedBy: 'hal', tree: this.counters.tree }));
      case 'hold':
        return this.change({ holds: [step.hold] });
      default:
        throw new Error(`${step.kind} is no step to take.`);
    }
  }

  private check() {
    if (this.checkPasses) return this.change({ over: true });
    const next = afterFailedCheck({ check: 'verify', summary: '' }, this.counters, this.view.policy);
    return next.kind === 'hold' ? this.change({ holds: [next.hold] }) : this.prompt(next.counters);
  }

  private recover(turn: Turn) {
    const { response } = chooseRung(turn, this.counters, this.view);
    if (response.kind === 'person') return this.change({ holds: [response.hold] });
    if (response.kind === 'handover')
      return this.change({ handover: { cause: response.cause, askedForNotes: false } });
    // It only repeats what the provider has refused, once its limit has ended.
    if (turn.error?.cause === 'usage_limit') this.promptsSinceTouch--;
    return this.prompt(response.counters, response.model ? { fallbackModel: null } : {});
  }

  private prompt(counters: typeof FRESH_COUNTERS, changes: Partial<RunView> = {}) {
    this.promptsSinceTouch++;
    this.counters = counters;
    this.change({ session: this.busy(), ...changes });
  }

  private busy() {
    return this.view.session && { ...this.view.session, turn: null };
  }

  private endTurn(turn: Turn) {
    this.change({
      session: this.view.session && { ...this.view.session, turn: { ...turn, id: `t${++this.turns}` } },
    });
  }

  private change(changes: Partial<RunView>) {
    this.view = { ...this.view, ...changes };
  }
}

function forEveryHistory(check: (simulation: Simulation, waiting: Step) => void) {
  const property = fc.property(
    policies,
    fc.array(happenings, { minLength: 20, maxLength: 80 }),
    (policy, history) => {
      const simulation = new Simulation(policy);
      for (const what of history) {
        check(simulation, simulation.settle());
        simulation.happen(what);
      }
    },
  );
  fc.assert(property, { seed: 20_261_225, numRuns: 600 });
}

test('a live run always has something to wait for: a hold, a job, or a turn that is watched', () => {
  forEveryHistory(({ view }, { kind }) => {
    const isWatchedTurn = kind === 'watch' && view.session?.turn === null;
    expect(view.over || view.holds.length > 0 || view.awaitsJob || isWatchedTurn).toBe(true);
  });
});

test("between two commands of a person, Hal's prompts stay within max_prompts", () => {
  forEveryHistory(({ promptsSinceTouch, view }) => {
    // A person's own `restart` takes its two prompts in any case.
    expect(promptsSinceTouch).toBeLessThanOrEqual(
      Math.max(view.policy.maxPrompts, view.operatorActions > 0 ? 2 : 0),
    );
  });
});
