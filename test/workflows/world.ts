import { ApplicationFailure } from '@temporalio/common';
import type { Activities } from '../../activities/index.js';
import { type AutoIntervention, resolvePolicy } from '../../protocol/config/intervention.js';
import type { SessionClock } from '../../protocol/requests/index.js';
import type { Turn } from '../../protocol/turns.js';
import type { CheckProgress, Pending, RunView } from '../../protocol/temporal/index.js';
import { sessionOf, viewOf } from '../support/views.js';

export interface Scenario {
  /** How each turn ends, at once after its prompt; null stays open. The last one repeats. */
  turns: (Turn | null)[];
  verdicts?: (CheckProgress | Pending)[];
  config?: AutoIntervention;
}

/** A run's supervisor and node in memory, as its workflows see them through their activities. */
export class World {
  /** What the workflows did, in order. */
  readonly acts: string[] = [];
  view: RunView;
  /** The error code with which the node refuses every request. */
  refusal: string | undefined;
  refusals = 0;
  reads = 0;
  /** What the node says of an open turn, each time that it is asked. */
  busy = (): SessionClock['busy'] => null;

  private listener = '';
  private turnsEnded = 0;
  private sessionNumber = 0;
  private idleSince = 0;

  constructor(
    private readonly scenario: Scenario,
    private readonly signal: (workflowId: string, version: number) => Promise<void>,
  ) {
    const policy = resolvePolicy(
      { resume_on_idle: { idle_threshold_minutes: 0.001 }, retry_on_error: { backoff_sec: 0.01 } },
      scenario.config,
    );
    this.view = viewOf(null, { session: null, policy });
  }

  async change(changes: Partial<RunView>) {
    this.view = { ...this.view, ...changes, version: this.view.version + 1 };
    await this.signal(this.listener, this.view.version);
  }

  readonly activities: Partial<Activities> = {
    readRun: async ({ workflowId }) => {
      this.listener = workflowId;
      this.reads++;
      return this.view;
    },
    beginRun: async () => {
      this.askNode();
      return { needsSetup: false };
    },
    startSession: (_fence, number) => {
      this.sessionNumber = number;
      return this.prompt('start', { handover: null }).then(() => 's1');
    },
    interruptSession: async () => void this.acts.push('interrupt'),
    beginHandover: (_fence, cause) => this.change({ handover: { cause, askedForNotes: false } }),
    callOffHandover: () => this.change({ handover: null }),
    askForNotes: () => this.prompt('ask for notes').then(() => 'ask for notes'),
    stopSession: async () => void this.acts.push('stop'),
    completeNotes: async () => ({ added: false }),
    snapshotHandover: async () => ({ ref: 'ref', tree: this.view.session?.turn?.tree ?? null }),
    inspectSession: async () => ({ idleMs: performance.now() - this.idleSince, busy: this.busy() }),
    resumeSession: (_fence, cause) => this.prompt(`resume ${cause}`).then(() => true),
    sendFeedback: () => this.prompt('feedback').then(() => true),
    deliverMessage: () => this.prompt('message', { message: null }),
    showBackoff: async () => {},
    runCheck: async ({ workflowId }) => {
      const { version, message } = this.view;
      this.listener = workflowId;
      if (message) return { status: 'interrupted', version };
      this.askNode();
      return { ...(this.scenario.verdicts?.shift() ?? { status: 'passed', summary: '' }), version };
    },
    completeRun: async () => this.change({ state: 'done', over: true }),
    failRun: async () => this.change({ state: 'failed', over: true }),
    holdRun: async (_fence, hold) => {
      this.acts.push(`hold ${hold.reason}`);
      await this.change({ holds: [hold] });
    },
  };

  private askNode() {
    if (this.refusal === undefined) return;
    this.refusals++;
    throw ApplicationFailure.nonRetryable('The node refuses.', this.refusal);
  }

  private async prompt(act: string, changes: Partial<RunView> = {}) {
    this.askNode();
    this.acts.push(act);
    const turn = this.scenario.turns[Math.min(this.turnsEnded++, this.scenario.turns.length - 1)];
    this.idleSince = performance.now();
    await this.change({
      ...changes,
      session: sessionOf(turn ? { ...turn, id: `t${this.turnsEnded}`, prompts: [act] } : null, {
        number: this.sessionNumber,
      }),
    });
  }
}
