import { randomUUID } from 'node:crypto';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { awakeMs } from '../../../platform/awake-clock.js';
import { aborted } from '../../../platform/daemon.js';
import { readTextIfPresent } from '../../../platform/files.js';
import { pollFor } from '../../../platform/waiting.js';
import { codeOf } from '../../../protocol/errors.js';
import type { TranscriptEntry } from '../../../protocol/turns.js';
import type { AnchorFolder } from '../anchor-folder.js';
import type { ModelRates } from '../model-rates.js';
import { callAgent } from '../plugin-runtime/agent-client.js';
import type { AssistantMessage, HarnessEvent, Prompt, SessionEvent } from '../port.js';
import { OpenAsks, permissionResponse } from './asks.js';
import type { Bridge } from './bridge/index.js';
import { AcpClient } from './client.js';
import { turnErrorOf } from './errors.js';
import { hasQueuedPrompts, takeQueuedPrompts } from './prompt-queue.js';
import type { AcpSessionRecord, SessionLogStore } from './session-log-store.js';
import type { AcpSettings } from './settings.js';
import { acpToolUse, isHalTool } from './tool-calls.js';
import { type TurnEnding, TurnUsage } from './turn-usage.js';
import { superviseUnprompted } from './unprompted.js';
import { UpdateTranslator } from './update-translator.js';

const CANCEL_TIMEOUT_MS = 15_000;
/** How long an interrupt waits for the model's answer. The cancel has to be through before a stop ends the process. */
const AWAIT_ANSWER_MS = 1500;
/** An update this soon after a turn's end still belongs to that turn. */
const LATE_UPDATE_MS = 1000;

const WORK_UPDATES = new Set(['agent_message_chunk', 'agent_thought_chunk', 'tool_call']);

const END_BY_STOP_REASON: Record<acp.StopReason, AssistantMessage['end']> = {
  end_turn: 'final',
  max_tokens: 'step',
  max_turn_requests: 'step',
  // Hal tracks its own interrupts. Otherwise `cancelled` means that a refused permission ended the turn.
  cancelled: 'step',
  refusal: { cause: 'rejected', message: 'The model refused to go on.' },
};

export interface AcpSessionDeps {
  settings: AcpSettings;
  store: SessionLogStore;
  anchors: AnchorFolder;
  bridge: Bridge;
  rates: ModelRates;
  emit(event: HarnessEvent): void;
  /** The process died, or could not start. */
  onProcessLost(): void;
  logError(error: unknown): void;
}

/** One session of an ACP agent. Prompts queue here, as agents differ in how they treat one sent mid-turn. */
export class AcpSession {
  readonly asks: OpenAsks;
  readonly translator: UpdateTranslator;
  readonly usage: TurnUsage;

  private client: AcpClient | undefined;
  private activeTurn: AbortController | undefined;
  private idleSince = 0;
  private reportedModel: string | undefined;
  /** Why a permission was refused, until the model does something else. */
  private refusal: string | undefined;

  constructor(
    readonly record: AcpSessionRecord,
    private readonly deps: AcpSessionDeps,
  ) {
    const { id } = record;
    this.asks = new OpenAsks(record, () => deps.emit({ kind: 'asks', sessionId: id }));
    this.usage = new TurnUsage(record, { rates: deps.rates, publish: (event) => this.publish(event) });
    this.translator = new UpdateTranslator(record, {
      publish: (event) => this.publish(event),
      addToTranscript: ({ role, text }) => this.addToTranscript(role, text),
    });
  }

  get isBusy(): boolean {
    return this.activeTurn !== undefined;
  }

  async open(): Promise<AcpClient> {
    if (this.client?.process.isAlive) return this.client;
    await this.client?.process.ended;
    // Unset, so that the updates which `session/load` replays are ignored.
    this.client = undefined;

    const { record, deps } = this;
    const client = await AcpClient.open(deps.settings, record, deps.bridge.prepare(record, record.withheld), {
      onUpdate: ({ sessionId, update }) =>
        sessionId === this.client?.sessionId ? this.onUpdate(update) : undefined,
      onRawMessage: (message) =>
        this.client?.dialect.callsIn(message).forEach((call) => this.usage.onCall(call)),
      onPermission: (request, signal) => this.askPermission(request, signal),
      onQuestion: (request, signal) => this.asks.askForm(request, signal),
    });
    if (record.closed) throw await client.process.end();

    // A crash may have lost the last prompt or the whole conversation, so resend the anchors.
    if (record.prompts.some(({ text }) => text === null)) record.owes.push('anchors');
    if (client.sessionId !== record.harnessSessionId) {
      if (record.answer)
        this.addToTranscript(
          'tool',
          'hal\nThe harness could not load the conversation, and has begun a new one.',
        );
      Object.assign(record, { harnessSessionId: client.sessionId, toldUsd: 0, earlierTotalsUsd: [] });
      record.owes.push('instructions');
    }
    this.client = client;
    deps.rates.setListed(client.listedRates);
    this.usage.onProcessStarted();
    this.save();
    return client;
  }

  prompt(key: string, { text, model }: Prompt): void {
    const { record } = this;
    if (!record.prompts.some((prompt) => prompt.key === key))
      record.prompts.push({ key, text, answered: false });
    record.model = model;
    this.save();
    this.startTurn((stopped) => this.deliverAll(stopped));
  }

  /** A prompt that is still queued is sent with the next one. */
  async interrupt(): Promise<void> {
    const { activeTurn } = this;
    if (!activeTurn) return;
    activeTurn.abort();
    // Where Hal can refuse the next model call, the one under way may end first.
    const isInTool = (): boolean => this.translator.runningTools.length > 0 && !this.usage.hasOpenCall;
    if (this.client?.dialect.capabilities.budgetWithinTurn)
      await pollFor(() => isInTool() || this.activeTurn !== activeTurn, { timeoutMs: AWAIT_ANSWER_MS });
    await this.client?.cancel();
    this.asks.withdrawAll();
    if (!(await pollFor(() => this.activeTurn !== activeTurn, { timeoutMs: CANCEL_TIMEOUT_MS })))
      await this.client?.process.end('did not end its turn');
  }

  close(): void {
    this.record.closed = true;
    this.activeTurn?.abort();
    void this.client?.process.end();
    this.tryWrite(() => this.save());
  }

  private startTurn(task: (stopped: AbortSignal) => Promise<void>): void {
    if (this.activeTurn) return;
    const { id: sessionId } = this.record;
    const stop = new AbortController();
    void task(stop.signal)
      .catch((error: unknown) => this.fail(error))
      .finally(() => {
        this.activeTurn = undefined;
        this.idleSince = awakeMs();
        this.asks.withdrawAll();
        this.deps.emit({ kind: 'status', sessionId, busy: false });
      });
    this.activeTurn = stop;
    this.deps.emit({ kind: 'status', sessionId, busy: true });
  }

  private async deliverAll(stopped: AbortSignal): Promise<void> {
    while (!stopped.aborted && hasQueuedPrompts(this.record)) {
      const client = await this.open();
      await client.chooseModel(this.record.model);
      if (!(await this.awaitAllowance(stopped))) return;
      await this.deliver(client, stopped);
    }
  }

  /** Before a turn's first call. Only a dialect's hooks can hold the later ones. */
  private async awaitAllowance(stopped: AbortSignal): Promise<boolean> {
    if (stopped.aborted) return false;
    const { name, endpointFile } = this.deps.settings;
    const [sessionId, model] = [this.record.id, this.client?.model];
    const call = { kind: 'spend', harness: name, sessionId, callId: '', model } as const;
    const admitted = callAgent(endpointFile, call).then(
      () => !stopped.aborted,
      () => false,
    );
    return Promise.race([admitted, aborted(stopped).then(() => false)]);
  }

  private async deliver(client: AcpClient, stopped: AbortSignal): Promise<void> {
    const { record } = this;
    const anchors = [readTextIfPresent(this.deps.anchors.of(record.id).latest) ?? ''];
    const text = takeQueuedPrompts(record, { instructions: client.instructions, anchors });
    this.addToTranscript('user', text);
    await this.recordTurn(client, async () => {
      const response = await client.prompt(text);
      for (const prompt of record.prompts) prompt.answered = prompt.text === null;
      // ACP cannot give a reason for a refusal, and some agents end the turn, so send it as a prompt.
      if (this.refusal && !stopped.aborted)
        record.prompts.push({ key: randomUUID(), text: this.refusal, answered: false });
      return response;
    });
  }

  /** Records the answer and the usage of one turn. */
  private async recordTurn(
    client: AcpClient,
    awaitResponse: () => Promise<acp.PromptResponse>,
  ): Promise<void> {
    const { record, translator } = this;
    const id = randomUUID();
    const finish = (how: TurnEnding['how']): string => {
      const { text, tools } = translator.finish();
      // The text of a failed turn may be the error's.
      const hasSpoken =
        typeof how === 'object'
          ? text !== '' || how.stopReason !== 'cancelled'
          : text !== '' && !client.process.isAlive;
      this.usage.finish({ model: this.reportedModel ?? client.model, how, calls: tools + Number(hasSpoken) });
      return text;
    };

    this.refusal = undefined;
    record.answer = { id, text: '', end: 'partial' };
    this.save();
    try {
      const response = await awaitResponse();
      record.answer = { id, text: finish(response), end: END_BY_STOP_REASON[response.stopReason] ?? 'final' };
      this.save();
    } catch (error) {
      record.answer = { id, text: finish('failed'), end: 'partial' };
      throw error;
    }
  }

  private fail(error: unknown): void {
    const { record } = this;
    const end = turnErrorOf(error);
    if (codeOf(error) === 'unknown_model') end.cause = 'model_unavailable';
    if (end.scope === 'provider' && this.client?.hasOneProvider) end.scope = 'harness';
    const cutShort = record.answer?.end === 'partial' ? record.answer : { id: randomUUID(), text: '' };
    record.answer = { ...cutShort, end };
    this.tryWrite(() => this.save());
    if (end.cause === 'harness_crash' && !record.closed) this.deps.onProcessLost();
  }

  private onUpdate(update: acp.SessionUpdate): void {
    const isWork = WORK_UPDATES.has(update.sessionUpdate);
    if (isWork) this.refusal = undefined;
    if (isWork && !this.activeTurn && awakeMs() - this.idleSince > LATE_UPDATE_MS)
      this.startTurn((stopped) => this.followUnprompted(stopped));
    this.translator.onUpdate(update);
    if (update.sessionUpdate === 'tool_call' && this.client?.dialect.capabilities.budgetWithinTurn === false)
      this.usage.estimateSoFar(this.client.model, this.translator.toolCount);
    if (update.sessionUpdate === 'usage_update') this.onUsage(update);
    this.deps.emit({ kind: 'output', sessionId: this.record.id });
  }

  private onUsage(update: acp.UsageUpdate): void {
    const { client, usage } = this;
    this.reportedModel = client?.dialect.modelIn(update['_meta']) ?? this.reportedModel;
    usage.onUpdate(update);
    // A cost may arrive just after the answer, with no later turn to count it in.
    if (this.activeTurn || !client || !usage.hasUnreportedCost) return;
    usage.finish({ model: this.reportedModel ?? client.model, how: 'failed', calls: 0 });
    this.tryWrite(() => this.save());
  }

  private async followUnprompted(stopped: AbortSignal): Promise<void> {
    const { client } = this;
    if (client)
      await this.recordTurn(client, () =>
        superviseUnprompted(client, this.translator, this.awaitAllowance(stopped), stopped),
      );
    await this.deliverAll(stopped);
  }

  private async askPermission(
    request: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<acp.RequestPermissionResponse> {
    const call = this.translator.completeCall(request.toolCall);
    if (this.activeTurn?.signal.aborted) return permissionResponse(request, undefined);
    // Hal's tools are allowed, except hal_job: the harness's shell rules apply to it.
    if (isHalTool(call) && acpToolUse(call, this.record.directory).tool !== 'bash')
      return permissionResponse(request, true);

    const decision = await this.asks.askPermission(call, signal);
    if (decision && !decision.granted) this.refusal = `Your last tool call was refused. ${decision.text}`;
    return permissionResponse(request, decision?.granted);
  }

  private publish(event: SessionEvent): void {
    if (event.kind === 'compacted' && !this.client?.dialect.capabilities.keepsAnchors)
      this.record.owes.push('instructions', 'anchors');
    this.tryWrite(() => this.deps.store.append(this.record.id, event));
    this.deps.emit(event);
  }

  private addToTranscript(role: TranscriptEntry['role'], text: string): void {
    this.tryWrite(() =>
      this.deps.store.append(this.record.id, { kind: 'said', at: new Date().toISOString(), role, text }),
    );
  }

  private save(): void {
    this.deps.store.records.put(this.record.id, this.record);
  }

  /** Only logs a failure, as what is being recorded has already happened. */
  private tryWrite(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.deps.logError(error);
    }
  }
}
