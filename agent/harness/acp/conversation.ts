import { randomUUID } from 'node:crypto';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { readTextIfPresent } from '../../../platform/files.js';
import { pollFor } from '../../../platform/waiting.js';
import { codeOf } from '../../../protocol/errors.js';
import type { TranscriptEntry } from '../../../protocol/turns.js';
import type { AnchorFolder } from '../anchor-folder.js';
import { callAgent } from '../inside/agent-line.js';
import type { Answer, Fact, HarnessEvent, Prompt } from '../port.js';
import { OpenAsks, outcomeOf } from './asks.js';
import type { Bridge } from './bridge/index.js';
import { isHals, useOf } from './calls.js';
import type { Diaries, Standing } from './diary.js';
import { turnErrorOf } from './errors.js';
import { Line } from './line.js';
import { Listener } from './listener.js';
import type { AcpSettings } from './settings.js';
import { seeThrough } from './unprompted.js';
import { hasWaiting, takeWaiting } from './waiting-prompts.js';

const CANCEL_TIMEOUT_MS = 15_000;
/** An update may come a moment after the answer that it belongs to. */
const STRAGGLE_MS = 1000;

const SIGNS_OF_WORK = new Set(['agent_message_chunk', 'agent_thought_chunk', 'tool_call']);

const ENDS: Record<acp.StopReason, Answer['end']> = {
  end_turn: 'final',
  max_tokens: 'step',
  max_turn_requests: 'step',
  // Hal knows of its own interrupts. Any other is how an agent ends a turn over a refused permission.
  cancelled: 'step',
  refusal: { cause: 'provider', message: 'The model refused to go on.' },
};

export interface ConversationPorts {
  settings: AcpSettings;
  diaries: Diaries;
  anchors: AnchorFolder;
  bridge: Bridge;
  emit(event: HarnessEvent): void;
  /** Its process was lost, or could not start. */
  onTrouble(): void;
  complain(error: unknown): void;
}

/** One session of an ACP agent. A prompt waits its turn here, as agents differ in what they make of one that comes early. */
export class Conversation {
  readonly asks: OpenAsks;
  readonly listener: Listener;

  private line: Line | undefined;
  private work: AbortController | undefined;
  private idleSince = 0;
  private toldModel: string | undefined;
  /** The reason for a refused permission, while the model has done nothing since. */
  private refusal: string | undefined;

  constructor(
    readonly standing: Standing,
    private readonly ports: ConversationPorts,
  ) {
    const { id } = standing;
    this.asks = new OpenAsks(standing, () => ports.emit({ kind: 'asks', sessionId: id }));
    this.listener = new Listener(standing, {
      tell: (fact) => this.tell(fact),
      say: ({ role, text }) => this.say(role, text),
    });
  }

  get isBusy(): boolean {
    return this.work !== undefined;
  }

  async open(): Promise<Line> {
    if (this.line?.process.isAlive) return this.line;
    await this.line?.process.ended;
    // So that what a load replays is not taken for news.
    this.line = undefined;

    const { standing, ports } = this;
    const line = await Line.open(
      ports.settings,
      standing,
      ports.bridge.prepare(standing, standing.withheld),
      {
        onUpdate: ({ sessionId, update }) =>
          sessionId === this.line?.sessionId ? this.hear(update) : undefined,
        onPermission: (request, signal) => this.permit(request, signal),
        onQuestion: (request, signal) => this.asks.fillIn(request, signal),
      },
    );
    if (standing.closed) throw await line.process.end();

    // A crash may have taken the last prompt with it, or the whole conversation.
    if (standing.prompts.some(({ text }) => text === null)) standing.owes.push('anchors');
    if (line.sessionId !== standing.harnessSessionId) {
      if (standing.answer)
        this.say('tool', 'hal\nThe harness could not load the conversation, and has begun a new one.');
      Object.assign(standing, { harnessSessionId: line.sessionId, toldUsd: 0 });
      standing.owes.push('instructions');
    }
    this.line = line;
    this.save();
    return line;
  }

  prompt(key: string, { text, model }: Prompt): void {
    const { standing } = this;
    if (!standing.prompts.some((prompt) => prompt.key === key))
      standing.prompts.push({ key, text, answered: false });
    standing.model = model;
    this.save();
    this.begin((stopped) => this.deliverAll(stopped));
  }

  /** A prompt that still waits is sent with the next one. */
  async interrupt(): Promise<void> {
    const { work } = this;
    if (!work) return;
    work.abort();
    await this.line?.cancel();
    this.asks.withdrawAll();
    if (!(await pollFor(() => this.work !== work, { timeoutMs: CANCEL_TIMEOUT_MS })))
      await this.line?.process.end('did not end its turn');
  }

  close(): void {
    this.standing.closed = true;
    this.work?.abort();
    void this.line?.process.end();
    this.keep(() => this.save());
  }

  private begin(task: (stopped: AbortSignal) => Promise<void>): void {
    if (this.work) return;
    const { id: sessionId } = this.standing;
    const stop = new AbortController();
    void task(stop.signal)
      .catch((error: unknown) => this.fail(error))
      .finally(() => {
        this.work = undefined;
        this.idleSince = performance.now();
        this.asks.withdrawAll();
        this.ports.emit({ kind: 'status', sessionId, busy: false });
      });
    this.work = stop;
    this.ports.emit({ kind: 'status', sessionId, busy: true });
  }

  private async deliverAll(stopped: AbortSignal): Promise<void> {
    while (!stopped.aborted && hasWaiting(this.standing)) {
      const line = await this.open();
      await line.chooseModel(this.standing.model);
      if (!(await this.isAdmitted(stopped))) return;
      await this.deliver(line, stopped);
    }
  }

  /** The one moment at which a budget can hold this session. */
  private async isAdmitted(stopped: AbortSignal): Promise<boolean> {
    if (stopped.aborted) return false;
    const { name, endpointFile } = this.ports.settings;
    const call = { kind: 'spend', harness: name, sessionId: this.standing.id, callId: '' } as const;
    const interrupted = new Promise<false>((resolve) =>
      stopped.addEventListener('abort', () => resolve(false)),
    );
    return Promise.race([
      callAgent(endpointFile, call).then(
        () => !stopped.aborted,
        () => false,
      ),
      interrupted,
    ]);
  }

  private async deliver(line: Line, stopped: AbortSignal): Promise<void> {
    const { standing } = this;
    const anchors = [readTextIfPresent(this.ports.anchors.of(standing.id).latest) ?? ''];
    const text = takeWaiting(standing, { instructions: line.instructions, anchors });
    this.say('user', text);
    await this.record(line, async () => {
      const response = await line.prompt(text);
      for (const prompt of standing.prompts) prompt.answered = prompt.text === null;
      // The protocol gives a refusal no words, and some agents end the turn over one.
      if (this.refusal && !stopped.aborted)
        standing.prompts.push({ key: randomUUID(), text: this.refusal, answered: false });
      return response;
    });
  }

  /** Keeps the answer and the usage of one stretch of work. */
  private async record(line: Line, stretch: () => Promise<acp.PromptResponse>): Promise<void> {
    const { standing, listener } = this;
    const [id, startedAt] = [randomUUID(), Date.now()];
    const finish = (ending: Parameters<Listener['finish']>[1]): string =>
      listener.finish({ id, startedAt, model: this.toldModel ?? line.model }, ending);

    this.refusal = undefined;
    standing.answer = { id, text: '', end: 'partial' };
    this.save();
    try {
      const response = await stretch();
      standing.answer = { id, text: finish(response), end: ENDS[response.stopReason] ?? 'final' };
      this.save();
    } catch (error) {
      standing.answer = { id, text: finish(line.process.isAlive ? 'failed' : 'lost'), end: 'partial' };
      throw error;
    }
  }

  private fail(error: unknown): void {
    const { standing } = this;
    const end = turnErrorOf(error);
    if (codeOf(error) === 'unknown_model') end.cause = 'provider';
    const cutShort = standing.answer?.end === 'partial' ? standing.answer : { id: randomUUID(), text: '' };
    standing.answer = { ...cutShort, end };
    this.keep(() => this.save());
    if (end.cause === 'harness_crash' && !standing.closed) this.ports.onTrouble();
  }

  private hear(update: acp.SessionUpdate): void {
    const isWork = SIGNS_OF_WORK.has(update.sessionUpdate);
    if (isWork) this.refusal = undefined;
    if (isWork && !this.work && performance.now() - this.idleSince > STRAGGLE_MS)
      this.begin((stopped) => this.followUnprompted(stopped));
    if (update.sessionUpdate === 'usage_update')
      this.toldModel = this.line?.dialect.modelIn(update['_meta']) ?? this.toldModel;

    this.listener.hear(update);
    // It may come just after the answer, and there may be no later turn to count it with.
    if (!this.work && this.line && this.listener.hasUntoldCost) {
      this.listener.finish(
        { id: randomUUID(), startedAt: Date.now(), model: this.toldModel ?? this.line.model },
        'failed',
      );
      this.keep(() => this.save());
    }
    this.ports.emit({ kind: 'output', sessionId: this.standing.id });
  }

  private async followUnprompted(stopped: AbortSignal): Promise<void> {
    const { line } = this;
    if (line)
      await this.record(line, () => seeThrough(line, this.listener, this.isAdmitted(stopped), stopped));
    await this.deliverAll(stopped);
  }

  private async permit(
    request: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<acp.RequestPermissionResponse> {
    const call = this.listener.whole(request.toolCall);
    if (this.work?.signal.aborted) return outcomeOf(request, undefined);
    // A job is a shell command, and the agent's own rules hold for it too.
    if (isHals(call) && useOf(call, this.standing.directory).tool !== 'bash') return outcomeOf(request, true);

    const decision = await this.asks.permit(call, signal);
    if (decision && !decision.granted) this.refusal = `Your last tool call was refused. ${decision.text}`;
    return outcomeOf(request, decision?.granted);
  }

  private tell(fact: Fact): void {
    if (fact.kind === 'compacted' && !this.line?.dialect.capabilities.keepsAnchors)
      this.standing.owes.push('instructions', 'anchors');
    this.keep(() => this.ports.diaries.append(this.standing.id, fact));
    this.ports.emit(fact);
  }

  private say(role: TranscriptEntry['role'], text: string): void {
    this.keep(() =>
      this.ports.diaries.append(this.standing.id, { kind: 'said', at: new Date().toISOString(), role, text }),
    );
  }

  private save(): void {
    this.ports.diaries.standings.put(this.standing.id, this.standing);
  }

  /** For what cannot be refused, as it has happened already. */
  private keep(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.ports.complain(error);
    }
  }
}
