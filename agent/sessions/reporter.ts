import {
  allowanceAsked,
  allowanceReturned,
  type Ask,
  askClosed,
  type EventData,
  type EventType,
  sessionAsked,
  sessionBusy,
  sessionCompacted,
  sessionCreated,
  sessionEnded,
  sessionError,
  sessionIdle,
  sessionRetrying,
  sessionTask,
  sessionUsage,
  toolDenied,
  toolExecuted,
} from '../../protocol/events/index.js';
import { oneLine } from '../../protocol/text.js';
import type { Turn, TurnError } from '../../protocol/turns.js';
import type { SessionEvent } from '../harness/index.js';
import type { EventSink } from '../link/index.js';
import type { SessionRecord } from './record.js';

/** Emits the events of one root session and its descendants. An event with a key is emitted once. */
export class SessionReporter {
  private readonly emittedKeys = new Set<string>();
  private readonly busyChildren = new Set<string>();

  constructor(
    private readonly sink: EventSink,
    private readonly root: Pick<SessionRecord, 'id' | 'runId' | 'project' | 'model'>,
  ) {}

  get busyChildIds(): string[] {
    return [...this.busyChildren];
  }

  created(attach: string | null): void {
    const { id, model } = this.root;
    this.emit(sessionCreated, { sessionId: id, key: `created/${id}` }, { model, attach });
  }

  event(event: SessionEvent): void {
    switch (event.kind) {
      case 'created':
        return this.emit(sessionCreated, event, { parentId: event.parentId });
      case 'usage':
        return this.emit(sessionUsage, event, event.usage);
      case 'tool':
        return this.emit(toolExecuted, event, event.call);
      case 'compacted':
        return this.emit(sessionCompacted, event, {});
    }
  }

  turnBegan(turnId: string): void {
    this.emit(sessionBusy, { key: `busy/${turnId}` }, {});
  }

  turnEnded(turn: Turn, result: string | undefined): void {
    for (const child of this.busyChildren) this.childStatus(child, false);
    if (turn.error) this.emit(sessionError, { key: `error/${turn.id}` }, turn.error);
    this.emit(sessionIdle, { key: `idle/${turn.id}` }, { turn, result });
  }

  /** Its key is new to the log, but only the first time. */
  repeatTurnEnd({ turn, lastTurnId, lastTurnEnd }: SessionRecord): void {
    if (turn === null && lastTurnEnd)
      this.emit(sessionIdle, { key: `idle/${lastTurnId}/again` }, lastTurnEnd);
  }

  childStatus(sessionId: string, busy: boolean): void {
    if (busy === this.busyChildren.has(sessionId)) return;
    if (busy) {
      this.busyChildren.add(sessionId);
      this.emit(sessionBusy, { sessionId }, {});
    } else {
      this.busyChildren.delete(sessionId);
      this.emit(sessionIdle, { sessionId }, {});
    }
  }

  task(currentTask: string | null): void {
    this.emit(sessionTask, {}, { currentTask });
  }

  retrying(error: TurnError | null): void {
    this.emit(sessionRetrying, {}, { error });
  }

  asked(sessionId: string, ask: Ask): void {
    this.emit(sessionAsked, { sessionId, key: `asked/${ask.askId}` }, ask);
  }

  askClosed(sessionId: string, askId: string): void {
    this.emit(askClosed, { sessionId, key: `closed/${askId}` }, { askId });
  }

  denied(sessionId: string, id: string, subject: string, role?: string): void {
    this.emit(toolDenied, { sessionId, key: `denied/${id}` }, { subject: oneLine(subject, 500), role });
  }

  allowanceAsked(askId: string): void {
    this.emit(allowanceAsked, { key: `allowance/${askId}` }, { askId });
  }

  allowanceReturned(): void {
    this.emit(allowanceReturned, {}, {});
  }

  ended(sessionId: string): void {
    this.emit(sessionEnded, { sessionId, key: `ended/${sessionId}` }, {});
  }

  private emit<Data extends EventData>(
    type: EventType<Data>,
    { sessionId = this.root.id, key }: { sessionId?: string; key?: string },
    data: Data,
  ): void {
    if (key !== undefined && this.emittedKeys.has(key)) return;
    if (key !== undefined) this.emittedKeys.add(key);
    this.sink.emit(type, { project: this.root.project, runId: this.root.runId, sessionId, key }, data);
  }
}
