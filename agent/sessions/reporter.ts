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
import type { Fact } from '../harness/index.js';
import type { EventSink } from '../link/index.js';
import type { SessionRecord } from './record.js';

/** Tells the hub about one root session and its descendants. What has a key is told once. */
export class SessionReporter {
  private readonly told = new Set<string>();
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
    this.tell(sessionCreated, { sessionId: id, key: `created/${id}` }, { model, attach });
  }

  fact(fact: Fact): void {
    switch (fact.kind) {
      case 'created':
        return this.tell(sessionCreated, fact, { parentId: fact.parentId });
      case 'usage':
        return this.tell(sessionUsage, fact, fact.usage);
      case 'tool':
        return this.tell(toolExecuted, fact, fact.call);
      case 'compacted':
        return this.tell(sessionCompacted, fact, {});
    }
  }

  turnBegan(turnId: string): void {
    this.tell(sessionBusy, { key: `busy/${turnId}` }, {});
  }

  turnEnded(turn: Turn, result: string | undefined): void {
    for (const child of this.busyChildren) this.childStatus(child, false);
    if (turn.error) this.tell(sessionError, { key: `error/${turn.id}` }, turn.error);
    this.tell(sessionIdle, { key: `idle/${turn.id}` }, { turn, result });
  }

  childStatus(sessionId: string, busy: boolean): void {
    if (busy === this.busyChildren.has(sessionId)) return;
    if (busy) {
      this.busyChildren.add(sessionId);
      this.tell(sessionBusy, { sessionId }, {});
    } else {
      this.busyChildren.delete(sessionId);
      this.tell(sessionIdle, { sessionId }, {});
    }
  }

  task(currentTask: string | null): void {
    this.tell(sessionTask, {}, { currentTask });
  }

  retrying(error: TurnError | null): void {
    this.tell(sessionRetrying, {}, { error });
  }

  asked(sessionId: string, ask: Ask): void {
    this.tell(sessionAsked, { sessionId, key: `asked/${ask.askId}` }, ask);
  }

  askClosed(sessionId: string, askId: string): void {
    this.tell(askClosed, { sessionId, key: `closed/${askId}` }, { askId });
  }

  denied(sessionId: string, id: string, subject: string, role?: string): void {
    this.tell(toolDenied, { sessionId, key: `denied/${id}` }, { subject: oneLine(subject, 500), role });
  }

  allowanceAsked(askId: string): void {
    this.tell(allowanceAsked, { key: `allowance/${askId}` }, { askId });
  }

  allowanceReturned(): void {
    this.tell(allowanceReturned, {}, {});
  }

  ended(sessionId: string): void {
    this.tell(sessionEnded, { sessionId, key: `ended/${sessionId}` }, {});
  }

  private tell<Data extends EventData>(
    type: EventType<Data>,
    { sessionId = this.root.id, key }: { sessionId?: string; key?: string },
    data: Data,
  ): void {
    if (key !== undefined && this.told.has(key)) return;
    if (key !== undefined) this.told.add(key);
    this.sink.emit(type, { project: this.root.project, runId: this.root.runId, sessionId, key }, data);
  }
}
