import { randomUUID } from 'node:crypto';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { awakeMs } from '../../../platform/awake-clock.js';
import { shorten } from '../../../protocol/text.js';
import type { TranscriptEntry } from '../../../protocol/turns.js';
import type { SessionEvent } from '../port.js';
import { toolEvent } from '../session-events.js';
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
  /** How many tools the turn has called. */
  toolCount = 0;

  private readonly calls = new Map<string, { key: string; call: acp.ToolCallUpdate }>();
  private readonly compactions = new Set<string>();
  private messageId: string | null | undefined;
  private lastUpdate = { at: 0, cost: false };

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

  /** Returns the turn's last message, and how many tools it has called. */
  finish(): { text: string; tools: number } {
    const { text, toolCount: tools } = this;
    this.flushText();
    this.calls.clear();
    this.toolCount = 0;
    return { text, tools };
  }

  private onToolCall(update: acp.ToolCallUpdate & { sessionUpdate: string }): void {
    const known = this.calls.get(update.toolCallId);
    if (!known && update.sessionUpdate === 'tool_call_update') return;
    if (!known) this.flushText();
    if (!known) this.toolCount++;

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
