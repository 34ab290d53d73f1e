import type { Logger } from '../../platform/log.js';
import { endMarked } from '../../platform/processes.js';
import { pause } from '../../platform/waiting.js';
import { codeOf, messageOf } from '../../protocol/errors.js';
import type { Decision, SessionClock } from '../../protocol/requests.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import type { Report, TurnError } from '../../protocol/turns.js';
import type { Fact, Harness, HarnessEvent } from '../harness/index.js';
import type { EventSink } from '../link/index.js';
import type { Ownership } from '../ownership/index.js';
import type { RecordFolder } from '../record-folder.js';
import { ContextFolder } from '../workspace/index.js';
import { Allowance } from './allowance.js';
import { Asks } from './asks.js';
import { SessionQueue } from './queue.js';
import type { SessionRecord } from './record.js';
import { SessionReporter } from './reporter.js';
import { markIfEarlier } from './retelling.js';
import { TurnFiles } from './turn-files.js';
import { type Delivery, Turns } from './turns.js';
import { Vitals } from './vitals/vitals.js';

const PROMPT_INTERRUPT_MS = 2000;
const FAILED_LOOKS = 2;

export interface SessionPorts {
  harness: Harness;
  ownership: Ownership;
  sink: EventSink;
  records: RecordFolder<SessionRecord>;
  log: Logger;
}

/** A root session with its descendants. */
export class Session {
  readonly allowance: Allowance;
  /** Clearing a call is outside the queue, as it may wait for a person. */
  readonly asks: Asks;
  readonly files: TurnFiles;

  private readonly queue: SessionQueue;
  private readonly reporter: SessionReporter;
  private readonly vitals: Vitals;
  private readonly turns: Turns;
  private hasGap = false;
  private lookIsQueued = false;
  private failedLooks = 0;

  constructor(
    readonly record: SessionRecord,
    private readonly ports: SessionPorts,
    isNew: boolean,
  ) {
    this.queue = new SessionQueue(record.id, (message) =>
      ports.log.warn({ sessionId: record.id, runId: record.runId }, message),
    );
    this.reporter = new SessionReporter(ports.sink, record);
    const shared = { harness: ports.harness, reporter: this.reporter, save: () => this.save() };
    const later = (work: () => void): void => this.queue.runInBackground(work);
    const allowancePorts = {
      ask: (askId: string) => later(() => this.reporter.allowanceAsked(askId)),
      giveBack: () => later(() => this.reporter.allowanceReturned()),
      save: () => later(() => this.save()),
    };
    this.allowance = new Allowance(record, allowancePorts, isNew);
    this.asks = new Asks(record, shared);
    this.vitals = new Vitals(record, { ...shared, interrupt: (error) => this.interruptInBackground(error) });
    this.files = new TurnFiles(record, ports.ownership, this.queue.complain);
    this.turns = new Turns(record, {
      ...shared,
      files: this.files,
      asks: this.asks,
      onTurnBegan: () => {
        this.vitals.onTurnBegan();
        this.queue.runInBackground(() => this.tellTask());
      },
      onInterrupt: () => this.allowance.refuseWaitingCalls(),
      onTurnEnded: () => this.allowance.onTurnEnded(),
      onFact: (fact) => this.tell(fact),
    });
    this.reporter.created(ports.harness.attachCommand(record));
  }

  owns(sessionId: string): boolean {
    return sessionId === this.record.id || this.record.descendants.includes(sessionId);
  }

  receive(event: Extract<HarnessEvent, { sessionId: string }>): void {
    switch (event.kind) {
      case 'output':
        return this.vitals.onOutput();
      case 'retry':
        return this.vitals.onRetry(event);
      case 'asks':
        // The time that a person takes is not the session's silence.
        this.vitals.pulse.beat();
        return this.look();
      case 'status':
        return this.onStatus(event.sessionId, event.busy);
      case 'failure':
        return this.onFailure(event.sessionId, event.error);
      default:
        return this.onFact(event);
    }
  }

  private onFact(fact: Fact): void {
    // At once, so that the child's next event finds its way here.
    this.noteDescendant(fact);
    if (fact.kind === 'usage') this.allowance.note(fact.usage);
    if (fact.kind === 'usage' && !fact.usage.cutOff) this.turns.announcedError = null;
    this.queue.runInBackground(() => this.tell(fact));
    if (fact.kind === 'compacted') this.vitals.onCompacted(fact.sessionId);
    if (fact.kind === 'tool') this.vitals.onToolCall(fact);
    if (fact.kind === 'tool' && this.record.turn?.interruptAfter) this.look();
  }

  private onStatus(sessionId: string, busy: boolean): void {
    if (sessionId !== this.record.id)
      this.queue.runInBackground(() => this.reporter.childStatus(sessionId, busy));
    else if (!busy || !this.record.turn) this.look();
  }

  private onFailure(sessionId: string, error: TurnError): void {
    if (sessionId !== this.record.id) return;
    this.turns.announcedError = error;
    this.look();
  }

  /** Events may have been missed. */
  onGap(): void {
    this.hasGap = true;
    this.allowance.setUpToDate(false);
    this.look();
  }

  /** Some endings come with no event at all. */
  onTick(): void {
    if (this.record.turn || this.hasGap) this.look();
  }

  async prompt(
    key: string,
    text: string,
    { model, ...delivery }: Delivery & { model?: string | null | undefined },
  ): Promise<boolean> {
    return this.queue.run(() => {
      this.record.model = model ?? this.record.model;
      return this.turns.prompt(key, text, delivery);
    });
  }

  async clock(): Promise<SessionClock> {
    return this.queue.run(async () => {
      const inspection = await this.turns.reconcile();
      if (this.asks.isWaiting || this.allowance.isWaiting) this.vitals.pulse.beat();
      return { idleMs: this.turns.idleMs, busy: this.record.turn && (await this.vitals.measure(inspection)) };
    });
  }

  async report(report: Report): Promise<boolean> {
    return this.queue.run(() => this.turns.report(report));
  }

  async yieldTurn(): Promise<void> {
    await this.queue.run(() => this.turns.yield());
  }

  async admitModelCall(sessionId: string): Promise<void> {
    const isRoot = sessionId === this.record.id;
    if (isRoot) this.files.onModelCall();
    await (isRoot && this.record.turn?.yields ? this.refuseModelCall() : this.allowance.admit());
  }

  /** Rejects once the turn has been interrupted. */
  async refuseModelCall(): Promise<void> {
    this.interruptInBackground();
    await this.allowance.admit(() => false);
  }

  async answer(askId: string, decision: Decision): Promise<void> {
    this.vitals.pulse.beat();
    await this.queue.run(() => this.asks.answer(askId, decision));
  }

  async interrupt({
    afterTool,
    error,
  }: {
    afterTool: boolean;
    error?: TurnError | undefined;
  }): Promise<void> {
    await this.queue.run(() => (afterTool ? this.turns.interruptAfterTools() : this.turns.interrupt(error)));
  }

  interruptInBackground(error?: TurnError): void {
    this.queue.runInBackground(async () => {
      if (this.record.turn?.interrupted === false) await this.turns.interrupt(error);
    });
  }

  /** Ends the session with its children and their processes, whatever state the harness is in. */
  async stop(): Promise<void> {
    if (this.record.ended) return;
    this.queue.close();
    // Ahead of the queue, which may be stuck on a harness that hangs.
    await this.silence();

    await this.queue.runLast(async () => {
      if (this.record.ended) return;
      // A prompt that was under way has begun a turn since.
      await this.silence();
      await this.readHistory().catch(this.queue.complain);
      await this.asks.dismissLeftovers().catch(this.queue.complain);
      if (this.record.turn) await this.files.afterTurn();

      for (const sessionId of this.family().toReversed()) this.reporter.ended(sessionId);
      this.record.ended = true;
      // A plugin may have begun another turn meanwhile.
      this.allowance.refuseWaitingCalls();
      try {
        this.asks.withdrawAll();
        this.save();
      } catch (error) {
        this.queue.complain(error);
      }
    });
  }

  /** The turn ends first where it can, or the model would be told that its command has died, and go on. */
  private async silence(): Promise<void> {
    this.allowance.refuseWaitingCalls();
    const interrupted = this.ports.harness.interrupt(this.record).catch(this.queue.complain);
    await Promise.race([interrupted, pause(PROMPT_INTERRUPT_MS)]);
    await endMarked(this.ports.harness.sessionMark, this.family());
    await interrupted;
  }

  private family(): string[] {
    return [this.record.id, ...this.record.descendants];
  }

  private look(): void {
    if (this.lookIsQueued) return;
    this.lookIsQueued = true;
    this.queue.runInBackground(async () => {
      this.lookIsQueued = false;
      try {
        if (this.hasGap) await this.readHistory();
        await this.turns.reconcile();
        this.failedLooks = 0;
      } catch (error) {
        // Otherwise the turn of a session that cannot be read would look busy for ever.
        if (codeOf(error) === 'harness_failed' && ++this.failedLooks >= FAILED_LOOKS)
          await this.turns.abandon(messageOf(error));
        throw error;
      }
    });
  }

  private async readHistory(): Promise<void> {
    for (const fact of await this.ports.harness.history(this.record)) this.tell(fact);
    this.hasGap = false;
    this.allowance.setUpToDate(true);
  }

  private tell(found: Fact): void {
    const fact = markIfEarlier(found, this.record.adoptedAt);
    this.noteDescendant(fact);
    if (fact.kind === 'usage') this.allowance.note(fact.usage);
    this.reporter.fact(fact);
    if (fact.kind !== 'tool') return;
    this.files.afterToolCall();
    this.tellTask();
  }

  private tellTask(): void {
    if (!keepsNotes(this.record.role)) return;
    const currentTask = new ContextFolder(this.record).currentTask();
    if (currentTask === this.record.currentTask) return;
    this.reporter.task(currentTask);
    this.record.currentTask = currentTask;
    this.save();
  }

  private noteDescendant({ kind, sessionId }: Fact): void {
    if (kind !== 'created' || this.owns(sessionId)) return;
    this.record.descendants.push(sessionId);
    this.queue.runInBackground(() => this.save());
  }

  private save(): void {
    this.ports.records.put(this.record.id, this.record);
  }
}
