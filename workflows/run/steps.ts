import type { Turn } from '../../protocol/turns.js';
import type { Basis, Hold, RunView } from '../../protocol/workflows.js';
import { activities, type Refusal } from '../activities.js';
import { runChild } from '../children.js';
import { afterPrompt, type Counters } from '../counters.js';
import type { Inbox } from '../inbox.js';
import { causeOf } from '../recover/ladder.js';
import { recover } from '../recover/workflow.js';
import { showDetails } from '../visibility.js';
import { afterFailedCheck, type Step } from './decide.js';

/** What a run's workflow remembers from step to step. */
export interface Memory {
  counters: Counters;
  /** How many children it has started. It numbers their ids. */
  children: number;
}

/** Carries out one step that was decided on one view. */
export class Steps {
  constructor(
    private readonly inbox: Inbox,
    private readonly memory: Memory,
    private readonly basis: Basis,
    private readonly view: RunView,
  ) {}

  async take(step: Exclude<Step, { kind: 'end' }>): Promise<void> {
    switch (step.kind) {
      case 'wait':
        return this.wait(step.why);
      case 'start':
        return this.start();
      case 'deliver':
        return this.deliver(step.messageId);
      case 'check':
        return this.check();
      case 'recover':
        return this.recover(step.turn);
      case 'hold':
        return this.hold(step.hold);
    }
  }

  /** No step fails in silence: the run ends if it never began, and else waits for a person. */
  async onRefusal({ is, explanation }: Refusal): Promise<void> {
    if (is('superseded')) return;
    if (!is('snapshot_failed') && !this.view.session) {
      return activities.failRun.executeWithOptions({ summary: 'The run cannot start' }, [
        this.basis,
        explanation,
      ]);
    }
    await this.hold({
      state: 'waiting',
      reason: is('snapshot_failed') ? 'snapshot_failed' : 'provider',
      detail: explanation,
    });
  }

  private async wait(why: string): Promise<void> {
    showDetails(why);
    await this.inbox.wait();
  }

  private async start(): Promise<void> {
    showDetails('Starting the first session.');
    await this.inbox.whenReachable(() =>
      activities.beginRun.executeWithOptions({ summary: 'Lock the directory and take a snapshot' }, [
        this.basis,
      ]),
    );
    await this.inbox.whenReachable(() =>
      activities.startSession.executeWithOptions({ summary: 'Start a session with the goal' }, [
        this.basis,
        1,
      ]),
    );
    this.memory.counters = afterPrompt(this.memory.counters);
  }

  private async deliver(messageId: number): Promise<void> {
    await this.inbox.whenReachable(() =>
      activities.deliverMessage.executeWithOptions({ summary: "Deliver a person's message" }, [
        this.basis,
        messageId,
      ]),
    );
  }

  private async check(): Promise<void> {
    const verdict = await this.inbox.whenReachable(() =>
      activities.runChecks.executeWithOptions({ summary: 'Check the reported result' }, [this.basis]),
    );
    if (verdict.result === 'pending') return this.wait(`Waiting for the ${verdict.check} check.`);
    if (verdict.result === 'pass') {
      return activities.completeRun.executeWithOptions({ summary: 'Record the run as done' }, [this.basis]);
    }

    const next = afterFailedCheck(verdict, this.memory.counters, this.view);
    if (next.kind === 'hold') return this.hold(next.hold);

    const summary = `Tell the session why ${verdict.check} failed`;
    const delivered = await this.inbox.whenReachable(() =>
      activities.sendFeedback.executeWithOptions({ summary }, [this.basis]),
    );
    if (delivered) this.memory.counters = next.counters;
  }

  private async recover(turn: Turn): Promise<void> {
    showDetails(`The turn ended before the work was done (${causeOf(turn)}).`);
    const recovery = await runChild(this.inbox, {
      workflow: recover,
      input: { basis: this.basis, counters: this.memory.counters },
      idSuffix: `recover-${++this.memory.children}`,
      summary: `Recover: ${causeOf(turn)}`,
    });
    if (recovery.answer === 'person') return this.hold(recovery.hold);
    this.memory.counters = recovery.counters;
  }

  private async hold(hold: Hold): Promise<void> {
    await activities.holdRun.executeWithOptions({ summary: `Ask a person (${hold.reason})` }, [
      this.basis,
      hold,
    ]);
  }
}
