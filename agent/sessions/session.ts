import type { Logger } from '../../platform/log.js';
import { endProcessesByEnv } from '../../platform/processes.js';
import { pause } from '../../platform/waiting.js';
import { codeOf, messageOf } from '../../protocol/errors.js';
import type { Decision, SessionClock } from '../../protocol/requests/index.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import type { ModelCallRequest } from '../../protocol/tool-calls.js';
import type { Report, TurnError } from '../../protocol/turns.js';
import type { Harness, HarnessEvent, SessionEvent } from '../harness/index.js';
import type { EventSink } from '../link/index.js';
import { ContextFolder } from '../repository/notes/index.js';
import type { OwnershipTracker } from '../repository/ownership/index.js';
import type { RecordFolder } from '../storage/record-folder.js';
import { Allowance } from './allowance.js';
import { SessionAsks } from './asks.js';
import { Interruption } from './interruption.js';
import { LivenessMonitor } from './liveness/monitor.js';
import { ModelCalls } from './model-calls.js';
import { SessionQueue } from './queue.js';
import type { SessionRecord } from './record.js';
import { SessionReporter } from './reporter.js';
import { TurnFileTracker } from './turn-files.js';
import { type PromptOptions, TurnTracker } from './turns.js';

/** Long enough for an ACP agent to be cancelled and tell its cost, as its process is among those that a stop ends. */
const INTERRUPT_WAIT_MS = 4000;
const MAX_FAILED_RECONCILES = 2;

export interface SessionDeps {
  harness: Harness;
  ownership: OwnershipTracker;
  sink: EventSink;
  records: RecordFolder<SessionRecord>;
  log: Logger;
}

/** A root session with its descendants. */
export class Session {
  readonly allowance: Allowance;
  /** `asks.authorize` bypasses the queue, as it may wait for a person. */
  readonly asks: SessionAsks;
  readonly files: TurnFileTracker;
  readonly interruption = new Interruption();

  private readonly queue: SessionQueue;
  private readonly reporter: SessionReporter;
  private readonly liveness: LivenessMonitor;
  private readonly turns: TurnTracker;
  private readonly calls: ModelCalls;
  private hasEventGap = false;
  private isReconcileQueued = false;
  private failedReconciles = 0;

  constructor(
    readonly record: SessionRecord,
    private readonly deps: SessionDeps,
    isNew: boolean,
  ) {
    this.queue = new SessionQueue(record.id, (message) =>
      deps.log.warn({ sessionId: record.id, runId: record.runId }, message),
    );
    this.reporter = new SessionReporter(deps.sink, record);
    const shared = { harness: deps.harness, reporter: this.reporter, save: () => this.save() };
    const later = (work: () => void): void => this.queue.runInBackground(work);
    const allowanceDeps = {
      ask: (askId: string) => later(() => this.reporter.allowanceAsked(askId)),
      giveBack: () => later(() => this.reporter.allowanceReturned()),
      save: () => later(() => this.save()),
    };
    this.allowance = new Allowance(record, allowanceDeps, isNew);
    this.calls = new ModelCalls(record, {
      ...shared,
      allowance: this.allowance,
      onEvent: (event) => this.takeEvent(event),
    });
    this.asks = new SessionAsks(record, shared);
    this.liveness = new LivenessMonitor(record, {
      ...shared,
      interrupt: (error) => this.interruptInBackground(error),
    });
    this.files = new TurnFileTracker(record, {
      ...shared,
      ownership: deps.ownership,
      logError: this.queue.logError,
    });
    this.turns = new TurnTracker(record, {
      ...shared,
      files: this.files,
      asks: this.asks,
      onTurnBegan: () => {
        this.liveness.onTurnBegan();
        this.queue.runInBackground(() => this.reportTask());
      },
      interruptHarness: () => this.interruptHarness(),
      currentModel: () => this.calls.modelOf(record.id),
      onTurnEnded: () => this.allowance.onTurnEnded(),
      onSessionEvent: (event) => this.handleEvent(event),
    });
    this.reporter.created(deps.harness.attachCommand(record));
  }

  owns(sessionId: string): boolean {
    return sessionId === this.record.id || this.record.descendants.includes(sessionId);
  }

  receive(event: Extract<HarnessEvent, { sessionId: string }>): void {
    switch (event.kind) {
      case 'output':
        return this.liveness.onOutput();
      case 'retry':
        return this.liveness.onRetry(event);
      case 'refusal':
        return this.onRefusal(event.sessionId, event.error);
      case 'asks':
        if (this.interruption.isActive) this.asks.dismissLeftovers().catch(this.queue.logError);
        // Time spent waiting for a person does not count as a stall.
        this.liveness.pulse.beat();
        return this.scheduleReconcile();
      case 'status':
        return this.onStatus(event.sessionId, event.busy);
      case 'failure':
        return this.onFailure(event.sessionId, event.error);
      default:
        return this.onSessionEvent(event);
    }
  }

  private onSessionEvent(event: SessionEvent): void {
    this.takeEvent(event);
    if (event.kind === 'usage' && !event.usage.cutOff) this.turns.announcedError = null;
    if (event.kind === 'compacted') this.liveness.onCompacted(event.sessionId);
    if (event.kind === 'tool') this.liveness.onToolCall(event);
    if (event.kind === 'tool' && this.record.turn?.interruptAfter) this.scheduleReconcile();
  }

  /** The part that is not queued routes a child's next event to this session, and charges a call before the next. */
  private takeEvent(event: SessionEvent): void {
    this.addDescendant(event);
    this.calls.count(event);
    this.queue.runInBackground(() => this.handleEvent(event));
  }

  private onStatus(sessionId: string, busy: boolean): void {
    if (sessionId !== this.record.id) this.queue.runInBackground(() => this.followChild(sessionId, busy));
    else if (!busy || !this.record.turn) this.scheduleReconcile();
  }

  /** Only its messages show a call that was cut off. */
  private async followChild(id: string, busy: boolean): Promise<void> {
    this.reporter.childStatus(id, busy);
    if (busy) return;
    const { recentEvents } = await this.deps.harness.inspect({ ...this.record, id }, []);
    for (const event of recentEvents) this.handleEvent(event);
  }

  /** A subagent on another model ends alone, and its parent goes another way. */
  private onRefusal(id: string, error: TurnError): void {
    if (this.calls.modelOf(id) === this.calls.modelOf(this.record.id)) this.interruptInBackground(error);
    else this.deps.harness.interrupt({ ...this.record, id }, []).catch(this.queue.logError);
  }

  private onFailure(sessionId: string, error: TurnError): void {
    if (sessionId !== this.record.id) return;
    this.turns.announcedError = error;
    this.scheduleReconcile();
  }

  onEventGap(): void {
    this.hasEventGap = true;
    this.allowance.setUpToDate(false);
    this.scheduleReconcile();
  }

  /** Polls, as some turns end with no event. */
  onTick(): void {
    if (this.record.turn || this.hasEventGap) this.scheduleReconcile();
  }

  /** Returns false, and sends nothing, if the session has moved on from `afterTurn`. */
  async prompt(
    key: string,
    text: string,
    { model, ...delivery }: PromptOptions & { model?: string | null | undefined },
  ): Promise<boolean> {
    return this.queue.run(() => {
      this.record.model = model ?? this.record.model;
      return this.turns.prompt(key, text, delivery);
    });
  }

  async clock(): Promise<SessionClock> {
    return this.queue.run(async () => {
      const state = await this.turns.reconcile();
      if (this.asks.isWaiting || this.allowance.isWaiting) this.liveness.pulse.beat();
      return { idleMs: this.turns.idleMs, busy: this.record.turn && (await this.liveness.measure(state)) };
    });
  }

  async repeatTurnEnd(): Promise<void> {
    await this.queue.run(async () => this.reporter.repeatTurnEnd(this.record));
  }

  /** Returns false for a `done` that was given while a message was unread. */
  async report(report: Report): Promise<boolean> {
    return this.queue.run(() => this.turns.report(report));
  }

  async yieldTurn(): Promise<void> {
    await this.queue.run(() => this.turns.yield());
  }

  async admitModelCall({ sessionId, model, mayBeSubagent, isSubagent }: ModelCallRequest): Promise<void> {
    const isRoot = sessionId === this.record.id && !mayBeSubagent;
    if (isRoot) this.files.onModelCall();
    await (isRoot && this.record.turn?.yields ? this.refuseModelCall() : this.calls.admit(sessionId, model));
    if (isSubagent) this.deps.harness.onSubagentCall?.(this.record);
  }

  /** Rejects once the turn has been interrupted. */
  async refuseModelCall(): Promise<void> {
    this.interruptInBackground();
    await this.allowance.admit(() => false);
  }

  async answer(askId: string, decision: Decision): Promise<void> {
    this.liveness.pulse.beat();
    await this.queue.run(() => this.asks.answer(askId, decision));
  }

  async interrupt({ afterTool, error }: { afterTool: boolean; error?: TurnError }): Promise<void> {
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
    await this.stopProcesses();

    await this.queue.runLast(async () => {
      if (this.record.ended) return;
      // A prompt that was in flight may have begun a turn since.
      await this.stopProcesses();
      await this.readHistory().catch(this.queue.logError);
      await this.asks.dismissLeftovers().catch(this.queue.logError);
      if (this.record.turn) await this.files.afterTurn();

      for (const sessionId of this.sessionIds().toReversed()) this.reporter.ended(sessionId);
      this.record.ended = true;
      // A plugin may have begun another turn meanwhile.
      this.allowance.refuseWaitingCalls();
      try {
        this.asks.withdrawAll();
        this.save();
      } catch (error) {
        this.queue.logError(error);
      }
    });
  }

  /** Interrupts first, or the model would see its command die and carry on. */
  private async stopProcesses(): Promise<void> {
    const interrupted = this.interruptHarness().catch(this.queue.logError);
    await Promise.race([interrupted, pause(INTERRUPT_WAIT_MS)]);
    await endProcessesByEnv(this.deps.harness.sessionMarker, this.sessionIds());
    await interrupted;
  }

  private async interruptHarness(): Promise<void> {
    await this.interruption.during(async () => {
      this.allowance.refuseWaitingCalls();
      const interrupted = this.deps.harness.interrupt(this.record, this.record.descendants);
      // An open ask keeps its tool running. Not awaited, as the harness may hang.
      if (this.record.turn) this.asks.dismissLeftovers().catch(this.queue.logError);
      await interrupted;
    });
  }

  private sessionIds(): string[] {
    return [this.record.id, ...this.record.descendants];
  }

  private scheduleReconcile(): void {
    if (this.isReconcileQueued) return;
    this.isReconcileQueued = true;
    this.queue.runInBackground(async () => {
      this.isReconcileQueued = false;
      try {
        if (this.hasEventGap) await this.readHistory();
        await this.turns.reconcile();
        this.failedReconciles = 0;
      } catch (error) {
        // Otherwise the turn of a session that cannot be read would look busy for ever.
        if (codeOf(error) === 'harness_failed' && ++this.failedReconciles >= MAX_FAILED_RECONCILES)
          await this.turns.abandon(messageOf(error));
        throw error;
      }
    });
  }

  private async readHistory(): Promise<void> {
    for (const event of await this.deps.harness.history(this.record)) this.handleEvent(event);
    this.hasEventGap = false;
    this.allowance.setUpToDate(true);
  }

  private handleEvent(found: SessionEvent): void {
    const event = this.calls.count(found);
    if (!event) return;
    this.addDescendant(event);
    this.reporter.event(event);
    if (event.kind !== 'tool') return;
    this.files.afterToolCall();
    this.reportTask();
  }

  private reportTask(): void {
    if (!keepsNotes(this.record.role)) return;
    const currentTask = new ContextFolder(this.record).currentTask();
    if (currentTask === this.record.currentTask) return;
    this.reporter.task(currentTask);
    this.record.currentTask = currentTask;
    this.save();
  }

  private addDescendant({ kind, sessionId }: SessionEvent): void {
    if (kind !== 'created' || this.owns(sessionId)) return;
    this.record.descendants.push(sessionId);
    this.queue.runInBackground(() => this.save());
  }

  private save(): void {
    this.deps.records.put(this.record.id, this.record);
  }
}
