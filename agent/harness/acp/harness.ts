import { createHash, randomUUID } from 'node:crypto';
import type { Logger } from '../../../platform/log.js';
import { aborted } from '../../../platform/daemon.js';
import { backoffMs, pause } from '../../../platform/waiting.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import type { HarnessOffer } from '../../../protocol/harnesses.js';
import type { Decision } from '../../../protocol/requests.js';
import type { TranscriptEntry } from '../../../protocol/turns.js';
import { AnchorFolder } from '../anchor-folder.js';
import {
  type Fact,
  type Harness,
  type HarnessAsk,
  type HarnessEvent,
  type Inspection,
  type ModelFindings,
  type Prompt,
  type PromptStanding,
  SESSION_MARK,
  type SessionAddress,
  type SessionSettings,
  type Todo,
} from '../port.js';
import { cutOffFact } from '../facts.js';
import { Bridge } from './bridge/index.js';
import { Conversation, type ConversationPorts } from './conversation.js';
import { Diaries } from './diary.js';
import { refusalOf } from './errors.js';
import { probe, probeModels } from './probe.js';
import { endAllProcesses } from './process.js';
import type { AcpSettings } from './settings.js';
import { LONG_IDLE_MS } from '../../../protocol/records.js';

const PROBE_BACKOFF = { firstMs: 2000, ceilingMs: 30_000 };

/** The harness port over any agent that speaks the Agent Client Protocol. */
export class AcpHarness implements Harness {
  readonly sessionMark = SESSION_MARK;
  offer: HarnessOffer;

  /** No turn outlives the pipes of the agent that began it. */
  private readonly instance = randomUUID();
  private readonly conversations = new Map<string, Conversation>();
  private readonly ports: ConversationPorts;
  private readonly closedInnerIds: Set<string | null>;
  private opening = 0;
  private listener: (event: HarnessEvent) => void = () => {};
  private doubt = new AbortController();

  constructor(
    private readonly settings: AcpSettings,
    private readonly log: Logger,
  ) {
    this.offer = { name: settings.name, version: null, problem: null, capabilities: null };
    this.ports = {
      settings,
      diaries: new Diaries(settings.folder),
      anchors: new AnchorFolder(settings.folder),
      bridge: new Bridge(settings),
      emit: (event) => this.listener(event),
      onTrouble: () => this.doubt.abort(),
      complain: (error) => log.warn(`A session of ${settings.name} cannot be recorded: ${messageOf(error)}`),
    };
    for (const standing of this.ports.diaries.loadOpen())
      this.conversations.set(standing.id, new Conversation(standing, this.ports));
    const recent = this.ports.diaries.standings.changedSince(Date.now() - LONG_IDLE_MS);
    this.closedInnerIds = new Set(recent.map(({ harnessSessionId }) => harnessSessionId));
  }

  async prepare(): Promise<void> {
    await endAllProcesses(this.settings);
    this.ports.bridge.install();
  }

  async run(listener: (event: HarnessEvent) => void, signal: AbortSignal): Promise<void> {
    this.listener = listener;
    listener({ kind: 'connected' });
    await Promise.race([this.keepProbing(signal), aborted(signal)]);
    await endAllProcesses(this.settings);
  }

  async create(key: string, settings: SessionSettings): Promise<string> {
    const id = `acp_${createHash('sha256').update(key).digest('hex').slice(0, 20)}`;
    if (this.conversations.has(id)) return id;

    const blank = {
      harnessSessionId: null,
      prompts: [],
      owes: [],
      answer: null,
      toldUsd: 0,
      todos: [],
      closed: false,
    };
    const conversation = new Conversation({ ...settings, ...blank, id }, this.ports);
    this.opening++;
    try {
      await conversation.open();
    } catch (error) {
      this.doubt.abort();
      throw refusalOf(this.settings.name, error);
    } finally {
      this.opening--;
    }
    this.conversations.set(id, conversation);
    return id;
  }

  mayHaveMade(innerId: string): boolean {
    const isOpen = [...this.conversations.values()].some(
      ({ standing }) => standing.harnessSessionId === innerId,
    );
    return isOpen || this.opening > 0 || this.closedInnerIds.has(innerId);
  }

  async prompt(key: string, { id }: SessionAddress, prompt: Prompt): Promise<void> {
    this.conversationOf(id).prompt(key, prompt);
  }

  anchor({ id }: SessionAddress, anchors: string): void {
    this.ports.anchors.put(id, anchors);
  }

  close({ id }: SessionAddress): void {
    this.closedInnerIds.add(this.conversations.get(id)?.standing.harnessSessionId ?? null);
    this.conversations.get(id)?.close();
    this.conversations.delete(id);
    this.ports.anchors.of(id).remove();
    this.ports.bridge.forget(id);
  }

  async interrupt({ id }: SessionAddress): Promise<void> {
    await this.conversations.get(id)?.interrupt();
  }

  async asks({ id }: SessionAddress): Promise<HarnessAsk[]> {
    return this.conversations.get(id)?.asks.list ?? [];
  }

  async answer({ id }: SessionAddress, askId: string, decision: Decision): Promise<void> {
    this.conversations.get(id)?.asks.answer(askId, decision);
  }

  async inspect({ id }: SessionAddress, promptKeys: string[]): Promise<Inspection> {
    const { isBusy, standing, listener } = this.conversationOf(id);
    const standingOf = (key: string): PromptStanding => {
      const prompt = standing.prompts.find((candidate) => candidate.key === key);
      return prompt ? (prompt.answered ? 'answered' : 'stored') : 'absent';
    };
    return {
      busy: isBusy,
      answer: standing.answer,
      prompts: new Map(promptKeys.map((key) => [key, standingOf(key)])),
      // Each was told as it happened, in this process.
      recentFacts: [],
      runningTools: listener.runningTools,
      instance: this.instance,
    };
  }

  async history({ id }: SessionAddress): Promise<Fact[]> {
    const { isBusy = true, standing } = this.conversations.get(id) ?? {};
    // The agent that heard this turn has crashed.
    const lost = !isBusy && standing?.answer?.end === 'partial' ? standing.answer : undefined;
    const cutOff = lost
      ? [cutOffFact(id, lost.id, standing?.model ?? `${this.settings.name}/default`, Date.now())]
      : [];
    return [...this.ports.diaries.facts(id), ...cutOff];
  }

  async transcript({ id }: SessionAddress): Promise<TranscriptEntry[]> {
    return [...this.ports.diaries.transcript(id), ...(this.conversations.get(id)?.listener.unsaid ?? [])];
  }

  async todos({ id }: SessionAddress): Promise<Todo[]> {
    return this.ports.diaries.standings.get(id)?.todos ?? [];
  }

  async examineModels(directory: string, wanted: string[]): Promise<ModelFindings> {
    return { providers: null, missingModels: await probeModels(this.settings, directory, wanted) };
  }

  // A session's process has one client. So people have no sessions here, and its subagents are out of sight.

  async sessionsOfPeople(): ReturnType<Harness['sessionsOfPeople']> {
    return [];
  }

  attachCommand(): null {
    return null;
  }

  async parentOf(): Promise<null> {
    return null;
  }

  async release(): Promise<void> {}

  private conversationOf(id: string): Conversation {
    const conversation = this.conversations.get(id);
    if (!conversation)
      throw new HalError('harness_failed', `${this.settings.name} has no open session ${id}.`);
    return conversation;
  }

  /** At the start, whenever a session has lost its process, and for as long as there is a problem. */
  private async keepProbing(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted;) {
      this.doubt = new AbortController();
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
        : aborted(this.doubt.signal));
    }
  }
}
