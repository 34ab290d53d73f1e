import { randomBytes } from 'node:crypto';
import { keepsNotes } from '../../protocol/roles/role.js';
import { oneLine } from '../../protocol/text.js';
import type { Report, TurnError } from '../../protocol/turns.js';
import type { Fact, Harness, Inspection } from '../harness/index.js';
import { ContextFolder, Notes } from '../workspace/index.js';
import type { Asks } from './asks.js';
import type { OpenTurn, SessionRecord } from './record.js';
import type { SessionReporter } from './reporter.js';
import { type Ending, judgeIdleTurn, reportOf, resultOf } from './turn-end.js';
import type { TurnFiles } from './turn-files.js';

export interface Delivery {
  afterTurn?: string | undefined;
  mustArrive?: boolean | undefined;
}

export interface TurnPorts {
  harness: Harness;
  reporter: SessionReporter;
  asks: Asks;
  files: TurnFiles;
  save(): void;
  onTurnBegan(): void;
  /** Before the harness is told to interrupt. */
  onInterrupt(): void;
  onTurnEnded(): void;
  onFact(fact: Fact): void;
}

/**
 * Opens and ends a session's turns. The harness's events only say when to look: every verdict comes from
 * reading the session, so a lost, late or repeated event changes nothing. Calls must not overlap.
 */
export class Turns {
  announcedError: TurnError | null = null;

  private idleSince: number | undefined;
  private resent = false;

  constructor(
    private readonly record: SessionRecord,
    private readonly ports: TurnPorts,
  ) {}

  /** How long ago the last turn ended, by a clock that stops while the machine sleeps. Null during a turn. */
  get idleMs(): number | null {
    return this.record.turn ? null : this.measureIdle();
  }

  /** Brings the record and the hub up to date with the harness. */
  async reconcile(extraKey?: string): Promise<Inspection> {
    const keys = [
      ...(this.record.turn?.prompts.map(({ key }) => key) ?? []),
      ...this.record.unread.map(({ key }) => key),
      ...(extraKey ? [extraKey] : []),
    ];
    const inspection = await this.ports.harness.inspect(this.record, [...new Set(keys)]);
    this.record.unread = this.record.unread.filter(({ key }) => inspection.prompts.get(key) !== 'answered');

    const isUnderWay = this.record.turn !== null || inspection.busy || this.newAnswer(inspection) !== null;
    // A person has prompted in the harness.
    if (!this.record.turn && inspection.busy) this.cancelReport();
    const turn = isUnderWay ? this.open(inspection) : null;
    for (const fact of inspection.recentFacts) this.ports.onFact(fact);

    if (!inspection.busy) {
      if (turn) await this.settle(turn, inspection);
      return inspection;
    }
    this.idleSince = undefined;
    await this.ports.asks.reconcile();
    if (turn?.interruptAfter?.every((tool) => !inspection.runningTools.includes(tool)))
      await this.interrupt();
    return inspection;
  }

  /** Sends a prompt unless the harness has it already. False if the session has moved on from `afterTurn`. */
  async prompt(key: string, text: string, { afterTurn, mustArrive }: Delivery): Promise<boolean> {
    const inspection = await this.reconcile(key);
    if (inspection.prompts.get(key) !== 'absent') return true;

    const isRepeat = this.record.turn?.prompts.some((prompt) => prompt.key === key) ?? false;
    const hasMovedOn = this.record.turn !== null || this.record.lastTurnId !== afterTurn;
    if (afterTurn !== undefined && hasMovedOn && !isRepeat) return false;

    if (!this.record.turn) await this.ports.files.beforeTurn();
    this.cancelReport();
    this.record.notesWhenPrompted = new Notes(this.record).fingerprint();
    if (!isRepeat) this.open(inspection).prompts.push({ key, text });
    if (!isRepeat && mustArrive) this.record.unread.push({ key, text });
    // The turn has something to read again.
    if (this.record.turn) this.record.turn.yields = false;
    this.ports.save();
    await this.send(key, text);
    return true;
  }

  async interruptAfterTools(): Promise<void> {
    const { runningTools } = await this.reconcile();
    if (!this.record.turn) return;
    this.record.turn.interruptAfter ??= runningTools;
    this.ports.save();
    await this.reconcile();
  }

  async interrupt(error: TurnError | null = null): Promise<void> {
    if (!this.record.turn) return;
    if (!this.record.turn.interrupted)
      Object.assign(this.record.turn, { interrupted: true, interruptedFor: error });
    try {
      this.ports.save();
    } finally {
      this.ports.onInterrupt();
      await this.ports.harness.interrupt(this.record);
    }
  }

  /** False for a `done` that the model has given without reading a message which has joined its turn. */
  async report(report: Report): Promise<boolean> {
    const mayBeStale = report.status === 'done' && this.ports.harness.offer.capabilities?.promptWhileBusy;
    if (mayBeStale && this.record.unread.length > 0) await this.reconcile();
    if (mayBeStale && this.record.unread.length > 0) return false;

    if (this.record.turn) this.record.turn.report = report;
    this.ports.save();
    return true;
  }

  yield(): void {
    if (this.record.turn) this.record.turn.yields = true;
    this.ports.save();
  }

  /** Ends the open turn of a session that cannot be read. */
  async abandon(why: string): Promise<void> {
    const error = { cause: 'harness_crash', message: oneLine(why, 300) } as const;
    if (this.record.turn)
      await this.end(this.record.turn, { answer: null, prompts: new Map() }, { error, interruptedBy: null });
  }

  /** Whatever the session has reported, it has not done so about the new prompt. */
  private cancelReport(): void {
    if (this.record.turn) this.record.turn.report = null;
    if (keepsNotes(this.record.role)) new ContextFolder(this.record).clearReport();
  }

  private open({ instance }: Inspection): OpenTurn {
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
      this.ports.onTurnBegan();
      this.ports.save();
    }
    this.ports.reporter.turnBegan(this.record.turn.id);
    return this.record.turn;
  }

  private async settle(turn: OpenTurn, inspection: Inspection): Promise<void> {
    const unanswered = turn.prompts.filter(({ key }) => inspection.prompts.get(key) !== 'answered');
    const verdict = judgeIdleTurn({
      answerEnd: this.newAnswer(inspection)?.end ?? null,
      hasUnansweredPrompt: unanswered.length > 0,
      alreadyResent: this.resent,
      harnessRestarted: inspection.instance !== turn.harnessInstance,
      interruptedByHal: turn.interrupted,
      announcedError: this.announcedError,
      idleMs: this.measureIdle(),
    });

    if (verdict === 'resend') {
      this.resent = true;
      for (const { key, text } of unanswered) await this.send(key, text);
    } else if (verdict !== 'wait') {
      await this.ports.asks.dismissLeftovers();
      const interruptedBy = turn.yields && verdict.interruptedBy === 'hal' ? null : verdict.interruptedBy;
      await this.end(turn, inspection, { interruptedBy, error: turn.interruptedFor ?? verdict.error });
    }
  }

  private async end(
    turn: OpenTurn,
    inspection: Pick<Inspection, 'answer' | 'prompts'>,
    ending: Ending,
  ): Promise<void> {
    const prompts = turn.prompts
      .map(({ key }) => key)
      .filter((key) => inspection.prompts.get(key) !== 'absent');
    const words = { told: turn.report, answer: this.newAnswer(inspection) };
    const report = reportOf(this.record, words, (text) => new ContextFolder(this.record).report(text));
    await this.ports.files.afterTurn();

    this.ports.asks.withdrawAll();
    // Told before it is saved: after a crash in between it is told again, and the hub knows its key.
    this.ports.reporter.turnEnded(
      { id: turn.id, prompts, report, tree: this.record.tree, ...ending },
      resultOf(this.record, words),
    );
    Object.assign(this.record, {
      turn: null,
      lastTurnId: turn.id,
      wasCutShort: ending.error !== null || ending.interruptedBy !== null,
      lastAnswerId: inspection.answer?.id ?? this.record.lastAnswerId,
    });
    this.ports.save();
    this.ports.onTurnEnded();
  }

  private async send(key: string, text: string): Promise<void> {
    await this.ports.harness.prompt(key, this.record, { text, model: this.record.model });
    this.idleSince = undefined;
  }

  private newAnswer({ answer }: Pick<Inspection, 'answer'>): Inspection['answer'] {
    return answer?.id === this.record.lastAnswerId ? null : answer;
  }

  private measureIdle(): number {
    this.idleSince ??= performance.now();
    return performance.now() - this.idleSince;
  }
}
