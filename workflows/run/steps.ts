import type { Turn } from '../../protocol/turns.js';
import type { FencingToken, HandoverCause, Hold, RunView } from '../../protocol/workflows/index.js';
import { activities, type Refusal } from '../activities.js';
import { fenceOf } from '../fence.js';
import { runChild } from '../children.js';
import { afterPrompt, afterWaking, type Counters } from '../counters.js';
import { endTurn } from '../end-turn.js';
import { afterHandover } from '../handover/trigger.js';
import { handover } from '../handover/workflow.js';
import type { Inbox } from '../inbox.js';
import { causeOf } from '../recover/ladder.js';
import { recover } from '../recover/workflow.js';
import { showDetails } from '../visibility.js';
import { afterFailedCheck, type Step } from './decide.js';
import { watchTurn } from './watch.js';

const HANDOVER_REASONS: Record<HandoverCause, string> = {
  requested: 'a person asked for it',
  compaction: 'the old one has compacted too often',
  context: "the old one's context is full",
  context_overflow: 'the old one has overflowed',
  task_done: 'a task is finished',
  no_progress: 'the old one makes no progress',
};

/** A run that has not begun waits for a person to mend these, so that its goal need not be typed again. */
const MENDABLE = ['snapshot_failed', 'checkout_failed', 'setup_failed'] as const;

const ABOUT_FILES = [
  'checkout_failed',
  'looks_secret',
  'personal_content',
  'unknown_request',
  'setup_failed',
  'bad_directory',
  'directory_locked',
] as const;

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
    private readonly fence: FencingToken,
    private readonly view: RunView,
  ) {}

  async take(step: Exclude<Step, { kind: 'end' }>): Promise<void> {
    switch (step.kind) {
      case 'wait':
        return this.wait(step.why);
      case 'start':
        return this.start();
      case 'deliver':
        return this.deliver(step.message);
      case 'watch':
        return this.watch();
      case 'check':
        return this.check();
      case 'checkAlone':
        return this.checkAlone();
      case 'recover':
        return this.recover(step.turn);
      case 'beginHandover':
        return this.beginHandover(step.cause);
      case 'handover':
        return this.handOver(step.cause);
      case 'endTurn':
        await endTurn(this.inbox, this.fence, this.view.policy.handover.maxWaitMs);
        return;
      case 'hold':
        return this.hold(step.hold);
    }
  }

  /** No step fails in silence: the run ends if it never began, and else waits for a person. */
  async onRefusal({ is, explanation }: Refusal): Promise<void> {
    if (is('superseded')) return;
    if (!MENDABLE.some(is) && !this.view.session) {
      return activities.failRun.executeWithOptions({ summary: 'The run cannot start' }, [
        this.fence,
        'start_failed',
        explanation,
      ]);
    }
    // The step may have ended a turn before it failed.
    const { turnId } = fenceOf(this.fence, await this.inbox.read());
    const reason = is('snapshot_failed') ? 'snapshot_failed' : ABOUT_FILES.some(is) ? 'blocked' : 'provider';
    await this.hold({ state: 'waiting', reason, detail: explanation }, { ...this.fence, turnId });
  }

  private async wait(why: string): Promise<void> {
    showDetails(why);
    await this.inbox.wait();
  }

  private async begin(): Promise<'ready' | 'preparing'> {
    const summary = 'Lock the directory and take a snapshot';
    return this.inbox.whenReachable(() => activities.beginRun.executeWithOptions({ summary }, [this.fence]));
  }

  /** Also after a move, which has taken the run's last session from it. */
  private async start(): Promise<void> {
    showDetails(`Starting a session on ${this.view.node}.`);
    if ((await this.begin()) === 'preparing') return this.wait('Waiting for the setup of the worktree.');

    const number = (this.view.session?.number ?? 0) + 1;
    await this.inbox.whenReachable(() =>
      activities.startSession.executeWithOptions({ summary: 'Start a session with the goal' }, [
        this.fence,
        number,
      ]),
    );
    this.memory.counters = afterPrompt(this.memory.counters);
  }

  private async watch(): Promise<void> {
    const hold = await watchTurn(this.inbox, this.fence, this.view.policy);
    if (hold) await this.hold(hold);
  }

  private async deliver({ id, fromHal }: NonNullable<RunView['message']>): Promise<void> {
    const summary = fromHal
      ? 'Wake the session with a result that it waits for'
      : "Deliver a person's message";
    await this.inbox.whenReachable(() =>
      activities.deliverMessage.executeWithOptions({ summary }, [this.fence, id]),
    );
    if (fromHal) this.memory.counters = afterWaking(this.memory.counters, this.view);
  }

  private async check(): Promise<void> {
    const verdict = await this.inbox.whenReachable(() =>
      activities.runChecks.executeWithOptions({ summary: 'Check the reported result' }, [this.fence]),
    );
    if (verdict.result === 'pending') return this.wait(`Waiting for the ${verdict.check} check.`);
    if (verdict.result === 'pass') {
      return activities.completeRun.executeWithOptions({ summary: 'Record the run as done' }, [this.fence]);
    }

    if (!this.view.session) {
      const detail = `The ${verdict.check} check failed: ${verdict.summary}. Mend it, then set the status to in_progress and to done again.`;
      return activities.failRun.executeWithOptions({ summary: 'The done does not hold' }, [
        this.fence,
        'check_failed',
        detail,
      ]);
    }
    const next = afterFailedCheck(verdict, this.memory.counters, this.view);
    if (next.kind === 'hold') return this.hold(next.hold);

    const summary = `Tell the session why ${verdict.check} failed`;
    const delivered = await this.inbox.whenReachable(() =>
      activities.sendFeedback.executeWithOptions({ summary }, [this.fence]),
    );
    if (delivered) this.memory.counters = next.counters;
  }

  private async checkAlone(): Promise<void> {
    await this.begin();
    await this.check();
  }

  private async recover(turn: Turn): Promise<void> {
    showDetails(`The turn ended before the work was done (${causeOf(turn)}).`);
    const recovery = await runChild(this.inbox, {
      workflow: recover,
      input: { fence: this.fence, counters: this.memory.counters },
      idSuffix: `recover-${++this.memory.children}`,
      summary: `Recover: ${causeOf(turn)}`,
    });
    if (recovery.answer === 'person') return this.hold(recovery.hold);
    if (recovery.answer === 'handover') return this.beginHandover(recovery.cause);
    this.memory.counters = recovery.counters;
  }

  private async beginHandover(cause: HandoverCause): Promise<void> {
    await activities.beginHandover.executeWithOptions({ summary: `Begin a handover (${cause})` }, [
      this.fence,
      cause,
    ]);
  }

  private async handOver(cause: HandoverCause): Promise<void> {
    const summary = `Hand over to a new session: ${HANDOVER_REASONS[cause]}`;
    showDetails(`${summary}.`);
    const outcome = await runChild(this.inbox, {
      workflow: handover,
      input: { fence: this.fence, cause },
      idSuffix: `handover-${++this.memory.children}`,
      summary,
    });
    if (outcome.answer === 'handed_over')
      this.memory.counters = afterHandover(this.memory.counters, cause, outcome.tree);
  }

  private async hold(hold: Hold, fence: FencingToken = this.fence): Promise<void> {
    await activities.holdRun.executeWithOptions({ summary: `Ask a person (${hold.reason})` }, [fence, hold]);
  }
}
