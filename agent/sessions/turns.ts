import { randomBytes } from 'node:crypto';
import { awakeMs } from '../../platform/awake-clock.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import { oneLine } from '../../protocol/text.js';
import type { Report, TurnError } from '../../protocol/turns.js';
import type { Harness, SessionEvent, SessionState } from '../harness/index.js';
import { ContextFolder, SessionNotes } from '../repository/notes/index.js';
import type { SessionAsks } from './asks.js';
import type { OpenTurn, SessionRecord } from './record.js';
import type { SessionReporter } from './reporter.js';
import { judgeIdleTurn, reportOf, resultOf, type TurnOutcome } from './turn-end.js';
import type { TurnFileTracker } from './turn-files.js';

export interface PromptOptions {
  afterTurn?: string | undefined;
  mustArrive?: boolean | undefined;
}

export interface TurnDeps {
  harness: Harness;
  reporter: SessionReporter;
  asks: SessionAsks;
  files: TurnFileTracker;
  save(): void;
  onTurnBegan(): void;
  interruptHarness(): Promise<void>;
  currentModel(): string | undefined;
  onTurnEnded(): void;
  onSessionEvent(event: SessionEvent): void;
}

/**
 * Opens and ends a session's turns. Harness events only trigger `reconcile`, which reads the session, so a lost, late
 * or repeated event changes nothing. Calls must not overlap.
 */
export class TurnTracker {
  announcedError: TurnError | null = null;

  private idleSince: number | undefined;
  private resent = false;

  constructor(
    private readonly record: SessionRecord,
    private readonly deps: TurnDeps,
  ) {}

  /** How long ago the last turn ended, by a clock that stops while the machine sleeps. Null during a turn. */
  get idleMs(): number | null {
    return this.record.turn ? null : this.measureIdle();
  }

  /** Brings the record and the hub up to date with the harness. */
  async reconcile(extraKey?: string): Promise<SessionState> {
    const keys = [
      ...(this.record.turn?.prompts.map(({ key }) => key) ?? []),
      ...this.record.unread.map(({ key }) => key),
      ...(extraKey ? [extraKey] : []),
    ];
    const state = await this.deps.harness.inspect(this.record, [...new Set(keys)]);
    await this.deps.files.onInspected(state);
    this.record.unread = this.record.unread.filter(({ key }) => state.prompts.get(key) !== 'answered');

    const isUnderWay = this.record.turn !== null || state.busy || this.newAnswer(state) !== null;
    // A person has prompted in the harness.
    if (!this.record.turn && state.busy) this.cancelReport();
    const turn = isUnderWay ? this.open(state) : null;
    for (const event of state.recentEvents) this.deps.onSessionEvent(event);

    if (!state.busy) {
      if (turn) await this.settle(turn, state);
      return state;
    }
    this.idleSince = undefined;
    await this.deps.asks.reconcile();
    if (turn?.interruptAfter?.every((tool) => !state.runningTools.includes(tool))) await this.interrupt();
    return state;
  }

  /** Sends a prompt unless the harness has it already. False if the session has moved on from `afterTurn`. */
  async prompt(key: string, text: string, { afterTurn, mustArrive }: PromptOptions): Promise<boolean> {
    const state = await this.reconcile(key);
    if (state.prompts.get(key) !== 'absent') return true;

    const isRepeat = this.record.turn?.prompts.some((prompt) => prompt.key === key) ?? false;
    const hasMovedOn = this.record.turn !== null || this.record.lastTurnId !== afterTurn;
    if (afterTurn !== undefined && hasMovedOn && !isRepeat) return false;

    if (!this.record.turn) await this.deps.files.beforeTurn();
    this.cancelReport();
    this.record.notesWhenPrompted = new SessionNotes(this.record).fingerprint();
    if (!isRepeat) this.open(state).prompts.push({ key, text });
    if (!isRepeat && mustArrive) this.record.unread.push({ key, text });
    // A new prompt cancels a pending yield.
    if (this.record.turn) this.record.turn.yields = false;
    this.deps.save();
    await this.send(key, text);
    return true;
  }

  async interruptAfterTools(): Promise<void> {
    const { runningTools } = await this.reconcile();
    if (!this.record.turn) return;
    this.record.turn.interruptAfter ??= runningTools;
    this.deps.save();
    await this.reconcile();
  }

  async interrupt(error: TurnError | null = null): Promise<void> {
    if (!this.record.turn) return;
    if (!this.record.turn.interrupted)
      Object.assign(this.record.turn, { interrupted: true, interruptedFor: error });
    try {
      this.deps.save();
    } finally {
      await this.deps.interruptHarness();
    }
  }

  /** Returns false for a `done` that the model gave while a message to it was unread. */
  async report(report: Report): Promise<boolean> {
    const mayBeStale = report.status === 'done' && this.deps.harness.offer.capabilities?.promptWhileBusy;
    if (mayBeStale && this.record.unread.length > 0) await this.reconcile();
    if (mayBeStale && this.record.unread.length > 0) return false;

    if (this.record.turn) this.record.turn.report = report;
    this.deps.save();
    return true;
  }

  yield(): void {
    if (this.record.turn) this.record.turn.yields = true;
    this.deps.save();
  }

  /** Ends the open turn of a session that cannot be read. */
  async abandon(why: string): Promise<void> {
    const error = { cause: 'harness_crash', message: oneLine(why, 300) } as const;
    if (this.record.turn)
      await this.end(this.record.turn, { answer: null, prompts: new Map() }, { error, interruptedBy: null });
  }

  /** An earlier report does not cover the new prompt. */
  private cancelReport(): void {
    if (this.record.turn) this.record.turn.report = null;
    if (keepsNotes(this.record.role)) new ContextFolder(this.record).clearReport();
  }

  private open({ instance }: SessionState): OpenTurn {
    if (!this.record.turn) {
      this.record.turn = {
        id: randomBytes(6).toString('hex'),
        prompts: [],
        harnessInstance: instance,
        interrupted: false,
        interruptedFor: null,
        interruptAfter: null,
        yields: false,
        report: null,
      };
      this.announcedError = null;
      this.idleSince = undefined;
      this.resent = false;
      this.deps.onTurnBegan();
      this.deps.save();
    }
    this.deps.reporter.turnBegan(this.record.turn.id);
    return this.record.turn;
  }

  private async settle(turn: OpenTurn, state: SessionState): Promise<void> {
    const unanswered = turn.prompts.filter(({ key }) => state.prompts.get(key) !== 'answered');
    const verdict = judgeIdleTurn({
      answerEnd: this.newAnswer(state)?.end ?? null,
      hasUnansweredPrompt: unanswered.length > 0,
      alreadyResent: this.resent,
      harnessRestarted: state.instance !== turn.harnessInstance,
      interruptedByHal: turn.interrupted,
      announcedError: this.announcedError,
      idleMs: this.measureIdle(),
    });

    if (verdict === 'resend') {
      this.resent = true;
      for (const { key, text } of unanswered) await this.send(key, text);
    } else if (verdict !== 'wait') {
      await this.deps.asks.dismissLeftovers();
      const interruptedBy = turn.yields && verdict.interruptedBy === 'hal' ? null : verdict.interruptedBy;
      const error = turn.interruptedFor ?? verdict.error;
      const model = error?.cause === 'usage_limit' ? this.deps.currentModel() : undefined;
      await this.end(turn, state, { interruptedBy, error: error && { ...error, model } });
    }
  }

  private async end(
    turn: OpenTurn,
    state: Pick<SessionState, 'answer' | 'prompts'>,
    ending: TurnOutcome,
  ): Promise<void> {
    const prompts = turn.prompts.map(({ key }) => key).filter((key) => state.prompts.get(key) !== 'absent');
    const output = { toolReport: turn.report, answer: this.newAnswer(state) };
    const report = reportOf(this.record, output, (text) => new ContextFolder(this.record).report(text));
    await this.deps.files.afterTurn();

    this.deps.asks.withdrawAll();
    const ended = { id: turn.id, prompts, report, tree: this.record.tree, ...ending };
    const result = resultOf(this.record, output);
    // Emit before saving: after a crash in between it is emitted again, and the hub drops the duplicate.
    this.deps.reporter.turnEnded(ended, result);
    Object.assign(this.record, {
      turn: null,
      lastTurnId: turn.id,
      lastTurnEnd: { turn: ended, result },
      wasCutShort: ending.error !== null || ending.interruptedBy !== null,
      lastAnswerId: state.answer?.id ?? this.record.lastAnswerId,
    });
    this.deps.save();
    this.deps.onTurnEnded();
  }

  private async send(key: string, text: string): Promise<void> {
    await this.deps.harness.prompt(key, this.record, { text, model: this.record.model });
    this.idleSince = undefined;
  }

  private newAnswer({ answer }: Pick<SessionState, 'answer'>): SessionState['answer'] {
    return answer?.id === this.record.lastAnswerId ? null : answer;
  }

  private measureIdle(): number {
    this.idleSince ??= awakeMs();
    return awakeMs() - this.idleSince;
  }
}
