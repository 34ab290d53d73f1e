import { randomUUID } from 'node:crypto';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { awakeMs } from '../../../platform/awake-clock.js';
import type { Usage } from '../../../protocol/events/index.js';
import { shorten } from '../../../protocol/text.js';
import type { TranscriptEntry } from '../../../protocol/turns.js';
import type { SessionEvent } from '../port.js';
import { cutOffEvent, toolEvent } from '../session-events.js';
import type { AcpSessionRecord } from './session-log-store.js';
import { hasSucceeded, mergeUpdate, nameOf, outputOf } from './tool-calls.js';

const OUTPUT_CHARACTERS = 10_000;
const TEXT_CHARACTERS = 200_000;

export interface TranslatorDeps {
  publish(event: SessionEvent): void;
  addToTranscript(entry: TranscriptEntry): void;
}

/** Translates ACP session updates into session events and transcript entries. */
export class UpdateTranslator {
  /** The model's text since its last tool call. */
  text = '';

  private readonly calls = new Map<string, { key: string; call: acp.ToolCallUpdate }>();
  private readonly compactions = new Set<string>();
  private messageId: string | null | undefined;
  private context: { used: number; size: number } | undefined;
  private lastUpdate = { at: 0, cost: false };
  private totalUsd: number | undefined;

  constructor(
    private readonly record: AcpSessionRecord,
    private readonly deps: TranslatorDeps,
  ) {}

  get runningTools(): string[] {
    return [...this.calls.values()].map(({ key }) => key);
  }

  get unflushed(): TranscriptEntry[] {
    return this.text.trim() ? [{ at: new Date().toISOString(), role: 'assistant', text: this.text }] : [];
  }

  /** A permission request may hold only part of its tool call. */
  completeCall(update: acp.ToolCallUpdate): acp.ToolCallUpdate {
    return mergeUpdate(this.calls.get(update.toolCallId)?.call, update);
  }

  get hasUnreportedCost(): boolean {
    return this.totalUsd !== undefined && this.totalUsd !== this.record.toldUsd;
  }

  seemsFinished(quietMs: number): boolean {
    return this.lastUpdate.cost || (this.calls.size === 0 && awakeMs() - this.lastUpdate.at > quietMs);
  }

  onUpdate(update: acp.SessionUpdate): void {
    this.lastUpdate = { at: awakeMs(), cost: 'cost' in update && Boolean(update.cost) };
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        if (update.messageId !== this.messageId) this.flushText();
        this.messageId = update.messageId;
        if (update.content.type === 'text' && this.text.length < TEXT_CHARACTERS)
          this.text += update.content.text;
        return;
      case 'tool_call':
      case 'tool_call_update':
        return this.onToolCall(update);
      case 'usage_update':
        if (update.used > 0) this.context = update;
        if (update.cost?.currency === 'USD') this.totalUsd = update.cost.amount;
        return;
      case 'compaction_update':
        return update.status === 'completed' ? this.onCompaction(update.compactionId) : undefined;
      case 'plan':
        this.record.todos = update.entries.map(({ content, status }) => ({
          text: content,
          done: status === 'completed',
        }));
        return;
      default:
    }
  }

  /** Publishes a turn's usage, and returns its last message. */
  finish(
    turn: { id: string; model: string; startedAt: number },
    ending: acp.PromptResponse | 'failed' | 'lost',
  ): string {
    const { text } = this;
    this.flushText();
    this.calls.clear();

    const { id: sessionId } = this.record;
    const { id: messageId, model, startedAt: calledAt } = turn;
    const costUsd = this.takeCost();
    const used = typeof ending === 'object' ? ending.usage : undefined;
    const hasAnswered = typeof ending === 'object' && ending.stopReason !== 'cancelled';

    if (costUsd || used?.totalTokens || hasAnswered) {
      const usage = {
        messageId,
        model,
        tokens: tokensOf(used),
        costUsd,
        contextTokens: this.context?.used ?? 0,
        contextLimit: this.context?.size,
      };
      this.deps.publish({ kind: 'usage', sessionId, key: `usage/${messageId}`, usage, calledAt });
    } else if (ending !== 'failed') this.deps.publish(cutOffEvent(sessionId, messageId, model, calledAt));
    return text;
  }

  /** The ACP agent reports a running total. A lower one than before means that it was reset. */
  private takeCost(): number | null {
    const { totalUsd, record } = this;
    if (totalUsd === undefined) return null;
    const cost = totalUsd >= record.toldUsd ? totalUsd - record.toldUsd : totalUsd;
    record.toldUsd = totalUsd;
    this.totalUsd = undefined;
    return cost;
  }

  private onToolCall(update: acp.ToolCallUpdate & { sessionUpdate: string }): void {
    const known = this.calls.get(update.toolCallId);
    if (!known && update.sessionUpdate === 'tool_call_update') return;
    if (!known) this.flushText();

    const { key = `tool/${randomUUID()}` } = known ?? {};
    const call = this.completeCall(update);
    if (call.status !== 'completed' && call.status !== 'failed')
      return void this.calls.set(call.toolCallId, { key, call });

    this.calls.delete(call.toolCallId);
    const [tool, title, output] = [
      nameOf(call),
      call.title ?? '',
      shorten(outputOf(call), OUTPUT_CHARACTERS),
    ];
    this.deps.addToTranscript({
      at: new Date().toISOString(),
      role: 'tool',
      text: `${tool} ${title}\n${output}`.trimEnd(),
      status: hasSucceeded(call) ? 'passed' : 'failed',
    });
    this.deps.publish(
      toolEvent(this.record.id, key, { tool, ok: hasSucceeded(call), title, input: call.rawInput, output }),
    );
  }

  /** Some ACP agents report a compaction twice. */
  private onCompaction(id: string): void {
    if (this.compactions.has(id)) return;
    this.compactions.add(id);
    this.deps.publish({ kind: 'compacted', sessionId: this.record.id, key: `compacted/${randomUUID()}` });
  }

  private flushText(): void {
    for (const entry of this.unflushed) this.deps.addToTranscript(entry);
    this.text = '';
  }
}

function tokensOf(used: acp.PromptResponse['usage']): Usage['tokens'] {
  return {
    input: used?.inputTokens ?? 0,
    output: used?.outputTokens ?? 0,
    reasoning: used?.thoughtTokens ?? 0,
    cacheRead: used?.cachedReadTokens ?? 0,
    cacheWrite: used?.cachedWriteTokens ?? 0,
  };
}
