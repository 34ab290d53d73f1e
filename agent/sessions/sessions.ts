import { EventEmitter } from 'node:events';
import { pause, pollFor } from '../../platform/waiting.js';
import { Pricing } from '../../protocol/config/cost.js';
import { HalError } from '../../protocol/errors.js';
import { sessionLost } from '../../protocol/events/index.js';
import { DEFAULT_HARNESS, HarnessCapabilities, harnessMismatch } from '../../protocol/harnesses.js';
import type { Grant, KnownSession } from '../../protocol/requests/index.js';
import { isReadOnly, keepsNotes } from '../../protocol/roles/role.js';
import type { ToolEndpoint } from '../../protocol/tool-calls.js';
import type { TranscriptEntry } from '../../protocol/turns.js';
import {
  type Harness,
  type HarnessEvent,
  type HarnessRegistry,
  projectInstructions,
  roleInstructions,
  type SessionAddress,
} from '../harness/index.js';
import { ContextFolder } from '../repository/notes/index.js';
import type { TimeSpan } from '../repository/ownership/index.js';
import type { IsOpenRun } from '../storage/keep-pruning.js';
import { RecordFolder } from '../storage/record-folder.js';
import { stateAfterGrant } from './allowance.js';
import { addFallbackNotes } from './fallback-notes.js';
import { OrphanModelCalls } from './orphan-model-calls.js';
import { SessionRecord, type SessionSetup } from './record.js';
import { replaySessionEvents } from './replay.js';
import { Session, type SessionDeps } from './session.js';

const TICK_MS = 5000;
const OFFER_WAIT_MS = 70_000;
const NO_BRIEFING: SessionSetup['briefing'] = { instructions: null, variables: {}, readableFolders: [] };

export interface NewSession extends SessionSetup {
  title: string;
  adopt: string | null;
  allowance: Grant;
}

type Policies = Omit<ToolEndpoint, 'port' | 'token'>;

type LostSession = KnownSession & Pick<SessionSetup, 'runId' | 'project' | 'directory' | 'contextFolder'>;

/** The node's open sessions. Routes each harness event to its session. */
export class Sessions {
  readonly changes = new EventEmitter<{ opened: []; closed: [] }>();

  private readonly open = new Map<string, Session>();
  private readonly deps: Omit<SessionDeps, 'harness'>;
  private readonly orphanCalls: OrphanModelCalls;
  /** The sessions that were open in the last agent process and have no record, until they are stopped. */
  private readonly unrecorded = new Map<string, Policies['sessions'][string]>();

  constructor(
    folder: string,
    private readonly harnesses: HarnessRegistry,
    { ownership, sink, log }: Pick<SessionDeps, 'ownership' | 'sink' | 'log'>,
  ) {
    this.deps = { ownership, sink, log, records: new RecordFolder(folder, SessionRecord) };
    this.orphanCalls = new OrphanModelCalls((id) => this.isHalSession(id));
    for (const record of this.deps.records.all()) if (!record.ended) this.track(record, false);
  }

  /** Without those that only wait for `endIfLost`. */
  get openIds(): string[] {
    return [...this.open.keys()].filter((id) => !this.isLost(id));
  }

  async create(key: string, { title, adopt, allowance, ...settings }: NewSession): Promise<string> {
    const harness = this.harnesses.get(settings.harness);
    const id = adopt ?? (await createIn(harness, key, { ...settings, title }));
    if (this.recordOf(id)) return id;
    // An adopted session's earlier answer belongs to no turn of the run.
    const earlier = adopt === null ? null : await harness.inspect({ id, ...settings }, []);

    if (keepsNotes(settings.role)) await new ContextFolder(settings).prepareForSession();
    const record = {
      id,
      ...settings,
      ...blankState(allowance),
      adoptedAt: adopt === null ? null : Date.now(),
      lastAnswerId: earlier?.answer?.id ?? null,
    };
    this.deps.records.put(id, record);
    this.track(record, true);
    if (adopt !== null) this.get(id).onEventGap();
    this.changes.emit('opened');
    return id;
  }

  /** Takes the sessions that the last agent process published. */
  noteUnrecorded(published: Policies['sessions']): void {
    for (const [id, session] of Object.entries(published))
      if (!this.recordOf(id)) this.unrecorded.set(id, session);
  }

  isHalSession(id: string): boolean {
    return this.recordOf(id) !== undefined || this.unrecorded.has(id) || this.deps.records.wasSetAside(id);
  }

  isTurnOver(id: string): boolean {
    const record = this.recordOf(id);
    return record !== undefined && (record.ended || record.turn === null);
  }

  idleTimesOf(id: string): TimeSpan[] {
    return this.recordOf(id)?.idle ?? [];
  }

  /** Stops a session whose record, or whose harness's, is lost, and tells the supervisor to replace it. */
  async endIfLost(known: LostSession): Promise<void> {
    const { id, number, runId, project } = known;
    if (!this.isLost(id)) return;

    const { records, ownership, sink, log } = this.deps;
    const record = Object.assign(this.recordOf(id) ?? standInFor(known), { wasLost: true });
    records.put(id, record);
    if (!record.ended && !this.open.has(id)) this.track(record, false);
    this.unrecorded.delete(id);
    await this.stop(id);
    await ownership
      .endWritesOf(record, (writerId) => writerId === id)
      .catch((err: unknown) =>
        log.warn({ err, runId }, 'What a session did to the files could not be recorded.'),
      );
    sink.emit(sessionLost, { project, runId, sessionId: id, key: `lost/${id}` }, { number });
  }

  prune(isOpenRun: IsOpenRun): void {
    this.deps.records.prune(({ ended, runId }) => ended && !isOpenRun(runId));
    this.orphanCalls.prune();
  }

  /** A turn of another process of the harness looks idle from here, but its last answer is unfinished. */
  async seemsInUseElsewhere(session: SessionAddress): Promise<boolean> {
    const { busy, answer } = await this.harnesses.get(DEFAULT_HARNESS).inspect(session, []);
    return !busy && answer?.end === 'partial';
  }

  get(id: string): Session {
    if (this.isLost(id)) throw new HalError('record_missing', `This node has no record of session ${id}.`);
    const session = this.open.get(id);
    if (!session) throw new HalError('superseded', `Session ${id} is not open on this node.`);
    return session;
  }

  /** The instructions, variables and guard flags that plugins read, by session and directory. Runs may share a directory. */
  policies(): Policies {
    const policies: Policies = { directories: {}, roleInstructions: {}, variables: {}, sessions: {} };
    for (const { record } of this.open.values()) {
      const { id, runId, directory, briefing, role } = record;
      const guarded = policies.directories[directory]?.guarded || isGuarded(record);
      // A subagent gets the directory's variables, and so the ports of the run that writes there.
      const shown = isReadOnly(role) ? (policies.directories[directory] ?? briefing) : briefing;
      policies.directories[directory] = { ...shown, guarded };
      policies.variables[id] = briefing.variables;
      for (const text of roleInstructions(role)) policies.roleInstructions[id] = text;
      policies.sessions[id] = { runId, directory };
    }
    for (const [id, session] of this.unrecorded) {
      const { directory } = session;
      policies.directories[directory] = {
        ...(policies.directories[directory] ?? NO_BRIEFING),
        guarded: true,
      };
      policies.sessions[id] = session;
    }
    return policies;
  }

  /** A subagent's first call can arrive before its `created` event, so this asks the harness for its parent. */
  async findOwner(harness: string, sessionId: string): Promise<Session | undefined> {
    const known = this.ownerOf(sessionId);
    if (known) return known;

    const parentId = await this.harnesses.get(harness).parentOf(sessionId);
    const owner = parentId === null ? undefined : await this.findOwner(harness, parentId);
    owner?.receive({ kind: 'created', sessionId, parentId, key: `created/${sessionId}` });
    return owner;
  }

  async admitOrphanCall(harness: string, sessionId: string): Promise<void> {
    await this.orphanCalls.admit(this.harnesses.get(harness), sessionId);
  }

  /** Whether Hal started the session, or one that it descends from. */
  async descendsFromHal(harness: string, sessionId: string): Promise<boolean> {
    return this.orphanCalls.descendsFromHal(this.harnesses.get(harness), sessionId);
  }

  /** A person's session is in the default harness. */
  async transcript(session: SessionAddress): Promise<TranscriptEntry[]> {
    const record = this.ownerOf(session.id)?.record ?? this.deps.records.get(session.id);
    return this.harnesses.get(record?.harness ?? DEFAULT_HARNESS).transcript(session);
  }

  ofRun(runId: string): Session[] {
    return [...this.open.values()].filter(({ record }) => record.runId === runId);
  }

  anchorAllOf(runId: string, anchors: string): void {
    for (const { record } of this.ofRun(runId)) this.depsOf(record).harness.anchor(record, anchors);
  }

  async interruptAllOf(runId: string): Promise<void> {
    for (const session of this.ofRun(runId)) await session.interrupt({ afterTool: false });
  }

  async stopAllOf(runId: string): Promise<void> {
    for (const { record } of this.open.values()) if (record.runId === runId) await this.stop(record.id);
    for (const [id, session] of this.unrecorded) {
      if (session.runId !== runId) continue;
      this.unrecorded.delete(id);
      this.changes.emit('closed');
    }
  }

  async stop(id: string): Promise<void> {
    const session = this.open.get(id);
    await session?.stop();
    this.open.delete(id);
    if (!session) return;
    this.depsOf(session.record).harness.close(session.record);
    this.changes.emit('closed');
  }

  /** Returns whether Hal had to add to the session's own notes. */
  async completeNotes(id: string, asked: boolean): Promise<boolean> {
    const record = this.deps.records.get(id);
    return (
      record !== undefined &&
      keepsNotes(record.role) &&
      addFallbackNotes(record, this.depsOf(record).harness, asked)
    );
  }

  treeLeftBy(id: string): string | null {
    return this.deps.records.get(id)?.tree ?? null;
  }

  /** The messages that the run's previous session never read. */
  unreadBefore({ runId, number }: SessionRecord): string[] {
    if (number === 1) return [];
    const before = this.deps.records
      .all()
      .find((record) => record.runId === runId && record.number === number - 1);
    return before?.unread.map(({ text }) => text) ?? [];
  }

  /** The sessions that are open, or have been since a time. */
  recordsSince(time: number): SessionRecord[] {
    const ended = this.deps.records.changedSince(time).filter(({ id }) => !this.open.has(id));
    return [...ended, ...[...this.open.values()].map(({ record }) => record)];
  }

  replayEvents(record: SessionRecord): Promise<number | undefined> {
    return replaySessionEvents(record, this.depsOf(record));
  }

  interruptAll(): void {
    for (const session of this.open.values()) session.interruptInBackground();
  }

  /** A harness that is simply ended never tells what its last calls have used. */
  async interruptForShutdown(): Promise<void> {
    const error = {
      cause: 'harness_crash',
      message: 'hal-agent was stopped in the middle of the turn.',
    } as const;
    await Promise.allSettled(
      [...this.open.values()].map((session) => session.interrupt({ afterTool: false, error })),
    );
  }

  /** Call when the harnesses have ended. A turn that is still open ends only at the agent's next start. */
  afterShutdown(): void {
    for (const { files } of this.open.values()) files.afterShutdown();
  }

  receive(event: HarnessEvent, harness: string): void {
    switch (event.kind) {
      case 'health':
        return;
      case 'connected':
        return this.open.forEach((session) => session.record.harness === harness && session.onEventGap());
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

  private recordOf(id: string): SessionRecord | undefined {
    return this.open.get(id)?.record ?? this.deps.records.get(id);
  }

  private isLost(id: string): boolean {
    const record = this.recordOf(id);
    if (!record || record.wasLost) return true;
    return !record.ended && (this.depsOf(record).harness.hasLost?.(id) ?? false);
  }

  private depsOf({ harness }: SessionRecord): SessionDeps {
    return { ...this.deps, harness: this.harnesses.getOrPlaceholder(harness) };
  }

  private track(record: SessionRecord, isNew: boolean): void {
    this.open.set(record.id, new Session(record, this.depsOf(record), isNew));
  }

  ownerOf(sessionId: string): Session | undefined {
    return this.open.get(sessionId) ?? [...this.open.values()].find((session) => session.owns(sessionId));
  }
}

function blankState(grant: Grant): Omit<SessionRecord, keyof SessionSetup | 'id'> {
  return {
    allowance: stateAfterGrant(0, grant),
    adoptedAt: null,
    descendants: [],
    asks: [],
    unread: [],
    wasCutShort: false,
    tree: null,
    turn: null,
    lastTurnId: null,
    lastTurnEnd: null,
    idle: [],
    lastAnswerId: null,
    currentTask: null,
    notesWhenPrompted: null,
    ended: false,
  };
}

/** Enough to stop a session. It may spend nothing. */
function standInFor(known: LostSession): SessionRecord {
  return {
    ...blankState({ usd: 0, lasts: true }),
    briefing: NO_BRIEFING,
    model: null,
    permissions: [],
    withheld: [],
    converses: false,
    runsVerify: false,
    ...Pricing.parse({}),
    ...known,
  };
}

function isGuarded({ permissions, role, wasLost = false }: SessionRecord): boolean {
  return permissions.length > 0 || role !== null || wasLost;
}

async function createIn(
  harness: Harness,
  key: string,
  settings: Omit<NewSession, 'adopt' | 'allowance'>,
): Promise<string> {
  const { directory, title, model, withheld, briefing, role } = settings;
  // Its capabilities are unknown until it has been probed.
  await pollFor(() => harness.offer.capabilities ?? harness.offer.problem, { timeoutMs: OFFER_WAIT_MS });
  const capabilities = harness.offer.capabilities ?? HarnessCapabilities.parse({});
  // Ignore a problem once the capabilities are known: it may have cleared.
  const objection = harnessMismatch(
    { ...harness.offer, capabilities, problem: harness.offer.capabilities ? null : harness.offer.problem },
    role,
  );
  if (objection) throw objection;

  const instructions = [...projectInstructions(briefing.instructions), ...roleInstructions(role)];
  return harness.create(key, {
    directory,
    title,
    model,
    withheld,
    instructions,
    variables: briefing.variables,
  });
}
