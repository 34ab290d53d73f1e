import { randomUUID } from 'node:crypto';
import { aborted } from '../../../platform/daemon.js';
import { sha256 } from '../../../platform/hash.js';
import type { Logger } from '../../../platform/log.js';
import { backoffMs, pause } from '../../../platform/waiting.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import type { HarnessInfo } from '../../../protocol/harnesses.js';
import { LONG_IDLE_MS } from '../../../protocol/records/index.js';
import type { Decision } from '../../../protocol/requests/index.js';
import type { TranscriptEntry } from '../../../protocol/turns.js';
import { AnchorFolder } from '../anchor-folder.js';
import {
  type Harness,
  type HarnessAsk,
  type HarnessEvent,
  type ModelAvailability,
  type Prompt,
  type PromptState,
  SESSION_MARKER,
  type SessionAddress,
  type SessionEvent,
  type SessionSettings,
  type SessionState,
  type Todo,
} from '../port.js';
import { ModelRates } from '../model-rates.js';
import { cutOffEvent } from '../session-events.js';
import { Bridge } from './bridge/index.js';
import { openSessionError } from './errors.js';
import { probe, probeModels } from './probe.js';
import { endAllProcesses } from './process.js';
import { SessionLogStore } from './session-log-store.js';
import { AcpSession, type AcpSessionDeps } from './session.js';
import type { AcpSettings } from './settings.js';

const PROBE_BACKOFF = { firstMs: 2000, ceilingMs: 30_000 };

/** The harness port over any agent that speaks the Agent Client Protocol. */
export class AcpHarness implements Harness {
  readonly sessionMarker = SESSION_MARKER;
  readonly rates = new ModelRates();
  offer: HarnessInfo;

  /** New at each start of hal-agent, as no ACP turn survives a restart. */
  private readonly instance = randomUUID();
  private readonly sessions = new Map<string, AcpSession>();
  private readonly deps: AcpSessionDeps;
  private closedNativeIds: Set<string | null>;
  private opening = 0;
  private listener: (event: HarnessEvent) => void = () => {};
  private reprobe = new AbortController();

  constructor(
    private readonly settings: AcpSettings,
    private readonly log: Logger,
  ) {
    this.offer = { name: settings.name, version: null, problem: null, capabilities: null };
    this.deps = {
      settings,
      store: new SessionLogStore(settings.folder),
      anchors: new AnchorFolder(settings.folder),
      bridge: new Bridge(settings),
      rates: this.rates,
      emit: (event) => this.listener(event),
      onProcessLost: () => this.reprobe.abort(),
      logError: (error) => log.warn(`A session of ${settings.name} cannot be recorded: ${messageOf(error)}`),
    };
    for (const record of this.deps.store.loadOpen())
      this.sessions.set(record.id, new AcpSession(record, this.deps));
    this.closedNativeIds = this.recentNativeIds();
  }

  async prepare(): Promise<void> {
    await endAllProcesses(this.settings);
    this.deps.bridge.install();
  }

  async run(listener: (event: HarnessEvent) => void, signal: AbortSignal): Promise<void> {
    this.listener = listener;
    listener({ kind: 'connected' });
    await Promise.race([this.keepProbing(signal), aborted(signal)]);
    await endAllProcesses(this.settings);
  }

  async create(key: string, settings: SessionSettings): Promise<string> {
    const id = `acp_${sha256(key, 20)}`;
    if (this.sessions.has(id)) return id;

    const blank = {
      harnessSessionId: null,
      prompts: [],
      owes: [],
      answer: null,
      toldUsd: 0,
      earlierTotalsUsd: [],
      uncosted: [],
      inherited: [],
      todos: [],
      closed: false,
    };
    const session = new AcpSession({ ...settings, ...blank, id }, this.deps);
    this.opening++;
    try {
      await session.open();
    } catch (error) {
      this.reprobe.abort();
      throw openSessionError(this.settings.name, error);
    } finally {
      this.opening--;
    }
    this.sessions.set(id, session);
    return id;
  }

  onSubagentCall({ id }: SessionAddress): void {
    this.sessions.get(id)?.usage.onSubagentCall();
  }

  mayOwnSession(nativeId: string): boolean {
    const isOpen = [...this.sessions.values()].some(({ record }) => record.harnessSessionId === nativeId);
    return isOpen || this.opening > 0 || this.closedNativeIds.has(nativeId);
  }

  hasLost(sessionId: string): boolean {
    return !this.sessions.has(sessionId);
  }

  prune(): void {
    this.deps.store.prune();
    this.closedNativeIds = this.recentNativeIds();
  }

  async prompt(key: string, { id }: SessionAddress, prompt: Prompt): Promise<void> {
    this.sessionOf(id).prompt(key, prompt);
  }

  anchor({ id }: SessionAddress, anchors: string): void {
    this.deps.anchors.put(id, anchors);
  }

  close({ id }: SessionAddress): void {
    this.closedNativeIds.add(this.sessions.get(id)?.record.harnessSessionId ?? null);
    this.sessions.get(id)?.close();
    this.sessions.delete(id);
    this.deps.anchors.of(id).remove();
    this.deps.bridge.forget(id);
  }

  async interrupt({ id }: SessionAddress): Promise<void> {
    await this.sessions.get(id)?.interrupt();
  }

  async asks({ id }: SessionAddress): Promise<HarnessAsk[]> {
    return this.sessions.get(id)?.asks.list ?? [];
  }

  async answer({ id }: SessionAddress, askId: string, decision: Decision): Promise<void> {
    this.sessions.get(id)?.asks.answer(askId, decision);
  }

  async inspect({ id }: SessionAddress, promptKeys: string[]): Promise<SessionState> {
    const { isBusy, record, translator } = this.sessionOf(id);
    const promptStateOf = (key: string): PromptState => {
      const prompt = record.prompts.find((candidate) => candidate.key === key);
      return prompt ? (prompt.answered ? 'answered' : 'stored') : 'absent';
    };
    return {
      busy: isBusy,
      answer: record.answer,
      prompts: new Map(promptKeys.map((key) => [key, promptStateOf(key)])),
      // Each event was already emitted live.
      recentEvents: [],
      runningTools: translator.runningTools,
      instance: this.instance,
    };
  }

  async history({ id }: SessionAddress): Promise<SessionEvent[]> {
    const { isBusy = true, record } = this.sessions.get(id) ?? {};
    // An unfinished answer in an idle session means that hal-agent crashed during the turn.
    const lost = !isBusy && record?.answer?.end === 'partial' ? record.answer : undefined;
    const events = this.deps.store.events(id);
    const lastUsage = events.findLast((event) => event.kind === 'usage');
    if (!lost || lastUsage?.usage.provisional || lastUsage?.usage.messageId === lost.id) return events;

    const model = lastUsage?.usage.model ?? record?.model ?? `${this.settings.name}/default`;
    const tools = events
      .slice(lastUsage ? events.indexOf(lastUsage) : 0)
      .filter(({ kind }) => kind === 'tool');
    const cutOff = cutOffEvent(id, lost.id, model, Date.now(), { calls: tools.length + 1 });
    this.deps.store.append(id, cutOff);
    return [...events, cutOff];
  }

  async transcript({ id }: SessionAddress): Promise<TranscriptEntry[]> {
    return [...this.deps.store.transcript(id), ...(this.sessions.get(id)?.translator.unflushed ?? [])];
  }

  async todos({ id }: SessionAddress): Promise<Todo[]> {
    return this.deps.store.records.get(id)?.todos ?? [];
  }

  async checkModels(directory: string, wanted: string[]): Promise<ModelAvailability> {
    return { providers: null, missingModels: await probeModels(this.settings, directory, wanted) };
  }

  // Each ACP process serves only Hal, so there are no user sessions, and subagents are not visible.

  async listUserSessions(): ReturnType<Harness['listUserSessions']> {
    return [];
  }

  attachCommand(): null {
    return null;
  }

  async parentOf(): Promise<null> {
    return null;
  }

  async release(): Promise<void> {}

  /** An older session is not listed as a user's in any case. */
  private recentNativeIds(): Set<string | null> {
    const recent = this.deps.store.records.changedSince(Date.now() - LONG_IDLE_MS);
    return new Set(recent.map(({ harnessSessionId }) => harnessSessionId));
  }

  private sessionOf(id: string): AcpSession {
    const session = this.sessions.get(id);
    if (!session) throw new HalError('harness_failed', `${this.settings.name} has no open session ${id}.`);
    return session;
  }

  /** Probes at the start, whenever a session loses its process, and repeatedly while there is a problem. */
  private async keepProbing(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted;) {
      this.reprobe = new AbortController();
      const found = await probe(this.settings).catch((error: unknown) => ({
        problem: HalError.from(error).explanation,
      }));
      if (signal.aborted) return;
      if (found.problem !== null && found.problem !== this.offer.problem) this.log.error(found.problem);
      this.offer = { ...this.offer, ...found };
      this.listener({ kind: 'health' });

      failures = found.problem === null ? 0 : failures + 1;
      await (failures > 0
        ? pause(backoffMs(failures - 1, PROBE_BACKOFF), signal)
        : aborted(this.reprobe.signal));
    }
  }
}
