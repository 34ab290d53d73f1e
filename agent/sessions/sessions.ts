import { EventEmitter } from 'node:events';
import type { Logger } from '../../platform/log.js';
import { pause } from '../../platform/waiting.js';
import { HalError } from '../../protocol/errors.js';
import type { Grant } from '../../protocol/requests.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import type { ToolEndpoint } from '../../protocol/tool-calls.js';
import type { Harness, HarnessEvent, SessionAddress } from '../harness/index.js';
import type { EventSink } from '../link/index.js';
import { RecordFolder } from '../record-folder.js';
import { ContextFolder } from '../workspace/index.js';
import { heldAfter } from './allowance.js';
import { addFallbackNotes } from './fallback-notes.js';
import { SessionRecord } from './record.js';
import { retell } from './retelling.js';
import { Session, type SessionPorts } from './session.js';

const TICK_MS = 5000;

export type NewSession = Pick<
  SessionRecord,
  | 'runId'
  | 'number'
  | 'project'
  | 'directory'
  | 'contextFolder'
  | 'briefing'
  | 'model'
  | 'permissions'
  | 'role'
  | 'withheld'
  | 'converses'
  | 'prices'
> & {
  title: string;
  adopt: string | null;
  allowance: Grant;
};

/** The node's open sessions. It hands each of the harness's events to the session that it concerns. */
export class Sessions {
  readonly changes = new EventEmitter<{ opened: [] }>();

  private readonly open = new Map<string, Session>();
  private readonly ports: SessionPorts;

  constructor(folder: string, harness: Harness, sink: EventSink, log: Logger) {
    this.ports = { harness, sink, log, records: new RecordFolder(folder, SessionRecord) };
    for (const record of this.ports.records.load(({ ended }) => !ended)) this.track(record, false);
  }

  async create(key: string, { title, adopt, allowance, ...settings }: NewSession): Promise<string> {
    const id = adopt ?? (await this.ports.harness.create(key, { ...settings, title }));
    if (this.isHals(id)) return id;
    // What a person's session has answered so far belongs to no turn of the run.
    const earlier = adopt === null ? null : await this.ports.harness.inspect({ id, ...settings }, []);

    if (keepsNotes(settings.role)) await new ContextFolder(settings).prepareForSession();
    const blank = {
      adoptedAt: adopt === null ? null : Date.now(),
      descendants: [],
      asks: [],
      reportedDone: false,
      turn: null,
      lastTurnId: null,
      lastAnswerId: earlier?.answer?.id ?? null,
      currentTask: null,
      notesWhenPrompted: null,
      ended: false,
    };
    const record = { id, ...settings, ...blank, allowance: heldAfter(0, allowance) };
    this.ports.records.put(id, record);
    this.track(record, true);
    if (adopt !== null) this.get(id).onGap();
    this.changes.emit('opened');
    return id;
  }

  isHals(id: string): boolean {
    return this.open.has(id) || this.ports.records.get(id) !== undefined;
  }

  /** A turn of another process of the harness looks idle from here, but its last answer is unfinished. */
  async seemsInUseElsewhere(session: SessionAddress): Promise<boolean> {
    const { busy, answer } = await this.ports.harness.inspect(session, []);
    return !busy && answer?.end === 'partial';
  }

  get(id: string): Session {
    const session = this.open.get(id);
    if (!session) throw new HalError('superseded', `Session ${id} is not open on this node.`);
    return session;
  }

  /** What holds for each session, and in each directory that a run is at work in. Several runs may share one. */
  terms(): Pick<ToolEndpoint, 'directories' | 'roleInstructions'> {
    const terms: ReturnType<Sessions['terms']> = { directories: {}, roleInstructions: {} };
    for (const { record } of this.open.values()) {
      const { id, directory, briefing, permissions, role } = record;
      const guarded = terms.directories[directory]?.guarded || permissions.length > 0 || role !== null;
      terms.directories[directory] = { ...briefing, guarded };
      if (role) terms.roleInstructions[id] = `You work in the role "${role.name}".\n\n${role.instructions}`;
    }
    return terms;
  }

  /** A child's first call can overtake the news of its birth, so an unknown session is looked for in the harness. */
  async findOwner(sessionId: string): Promise<Session | undefined> {
    const known = this.ownerOf(sessionId);
    if (known) return known;

    const parentId = await this.ports.harness.parentOf(sessionId);
    const owner = parentId === null ? undefined : await this.findOwner(parentId);
    owner?.receive({ kind: 'created', sessionId, parentId, key: `created/${sessionId}` });
    return owner;
  }

  ofRun(runId: string): Session[] {
    return [...this.open.values()].filter(({ record }) => record.runId === runId);
  }

  anchorAllOf(runId: string, anchors: string): void {
    for (const { record } of this.ofRun(runId)) this.ports.harness.anchor(record, anchors);
  }

  async interruptAllOf(runId: string): Promise<void> {
    for (const session of this.ofRun(runId)) await session.interrupt({ afterTool: false });
  }

  async stopAllOf(runId: string): Promise<void> {
    for (const { record } of this.open.values()) if (record.runId === runId) await this.stop(record.id);
  }

  async stop(id: string): Promise<void> {
    const session = this.open.get(id);
    await session?.stop();
    this.open.delete(id);
    if (session) this.ports.harness.anchor(session.record, null);
  }

  async completeNotes(id: string, asked: boolean): Promise<boolean> {
    const record = this.ports.records.get(id);
    return (
      record !== undefined && keepsNotes(record.role) && addFallbackNotes(record, this.ports.harness, asked)
    );
  }

  /** The sessions that are open, or have been since a time. */
  recordsSince(time: number): SessionRecord[] {
    const ended = this.ports.records.changedSince(time).filter(({ id }) => !this.open.has(id));
    return [...ended, ...[...this.open.values()].map(({ record }) => record)];
  }

  retell(record: SessionRecord): Promise<number | undefined> {
    return retell(record, this.ports);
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
      case 'created':
        return this.ownerOf(event.parentId ?? event.sessionId)?.receive(event);
      default:
        return this.ownerOf(event.sessionId)?.receive(event);
    }
  }

  async watch(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      for (const session of this.open.values()) session.onTick();
      await pause(TICK_MS, signal);
    }
  }

  private track(record: SessionRecord, isNew: boolean): void {
    this.open.set(record.id, new Session(record, this.ports, isNew));
  }

  ownerOf(sessionId: string): Session | undefined {
    return this.open.get(sessionId) ?? [...this.open.values()].find((session) => session.owns(sessionId));
  }
}
