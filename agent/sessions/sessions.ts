import type { Logger } from '../../platform/log.js';
import { pause } from '../../platform/waiting.js';
import { HalError } from '../../protocol/errors.js';
import type { Harness, HarnessEvent } from '../harness/index.js';
import type { EventSink } from '../link/index.js';
import { RecordFolder } from '../record-folder.js';
import { ContextFolder } from '../workspace/index.js';
import { addFallbackNotes } from './fallback-notes.js';
import { SessionRecord } from './record.js';
import { Session, type SessionPorts } from './session.js';

const TICK_MS = 5000;

export type NewSession = Pick<SessionRecord, 'runId' | 'project' | 'directory' | 'model'> & { title: string };

/** The node's open sessions. It hands each of the harness's events to the session that it concerns. */
export class Sessions {
  private readonly open = new Map<string, Session>();
  private readonly ports: SessionPorts;

  constructor(folder: string, harness: Harness, sink: EventSink, log: Logger) {
    this.ports = { harness, sink, log, records: new RecordFolder(folder, SessionRecord) };
    for (const record of this.ports.records.load(({ ended }) => !ended)) this.track(record);
  }

  async create(key: string, { title, ...settings }: NewSession): Promise<string> {
    const id = await this.ports.harness.create(key, { ...settings, title });
    if (this.ports.records.get(id)) return id;

    await new ContextFolder(settings.directory).prepareForSession();
    const blank = {
      descendants: [],
      turn: null,
      lastTurnId: null,
      lastAnswerId: null,
      currentTask: null,
      notesWhenPrompted: null,
      ended: false,
    };
    const record = { id, ...settings, ...blank };
    this.ports.records.put(id, record);
    this.track(record);
    return id;
  }

  get(id: string): Session {
    const session = this.open.get(id);
    if (!session) throw new HalError('superseded', `Session ${id} is not open on this node.`);
    return session;
  }

  async stopAllOf(runId: string): Promise<void> {
    for (const { record } of this.open.values()) if (record.runId === runId) await this.stop(record.id);
  }

  async stop(id: string): Promise<void> {
    await this.open.get(id)?.stop();
    this.open.delete(id);
  }

  async completeNotes(id: string, asked: boolean): Promise<boolean> {
    const record = this.ports.records.get(id);
    return record !== undefined && addFallbackNotes(record, this.ports.harness, asked);
  }

  interruptAll(): void {
    for (const session of this.open.values()) session.interruptInBackground();
  }

  receive(event: HarnessEvent): void {
    switch (event.kind) {
      case 'health':
        return;
      case 'connected':
        return this.open.forEach((session) => session.onGap());
      case 'status':
        return this.ownerOf(event.sessionId)?.onStatus(event.sessionId, event.busy);
      case 'failure':
        return this.ownerOf(event.sessionId)?.onFailure(event.sessionId, event.error);
      case 'created':
        return this.ownerOf(event.parentId ?? event.sessionId)?.onFact(event);
      default:
        return this.ownerOf(event.sessionId)?.onFact(event);
    }
  }

  async watch(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      for (const session of this.open.values()) session.onTick();
      await pause(TICK_MS, signal);
    }
  }

  private track(record: SessionRecord): void {
    this.open.set(record.id, new Session(record, this.ports));
  }

  private ownerOf(sessionId: string): Session | undefined {
    return this.open.get(sessionId) ?? [...this.open.values()].find((session) => session.owns(sessionId));
  }
}
