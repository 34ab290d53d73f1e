import { isReadOnly } from '../../protocol/roles/role.js';
import type { SessionState } from '../harness/index.js';
import {
  type Author,
  OPEN_END,
  type OwnershipTracker,
  type TimeSpan,
} from '../repository/ownership/index.js';
import type { SessionRecord } from './record.js';

interface TurnFileDeps {
  ownership: Pick<OwnershipTracker, 'beginWrite' | 'followIdleTimes' | 'endWrite'>;
  save(): void;
  logError(error: unknown): void;
}

/** Records when a session runs no tool, so that `OwnershipTracker` can attribute edits at those times to a person. */
export class TurnFileTracker {
  /** Not saved, as tools may go on while the agent is down. */
  private thinkingSince: number | undefined;
  /** Set from a prompt until the first model call. */
  private promptedAt: number | undefined;
  /** Not every harness announces a tool call before making it. */
  private seesToolCalls = false;
  private hasUsedTools = true;
  /** An earlier agent began the turn, and this one has seen nothing of it yet. */
  private isInherited: boolean;

  constructor(
    private readonly record: SessionRecord,
    private readonly deps: TurnFileDeps,
  ) {
    this.isInherited = record.turn !== null && !record.ended;
    if (this.isInherited) this.shareIdleTimes();
  }

  /** Always false if the harness announces no tool calls. */
  get isInToolCall(): boolean {
    return (
      this.seesToolCalls && this.record.turn !== null && (this.thinkingSince ?? this.promptedAt) === undefined
    );
  }

  async beforeTurn(): Promise<void> {
    const { author, record } = this;
    this.promptedAt = Date.now();
    this.hasUsedTools = false;
    this.closeOpenSpans(this.promptedAt);
    if (author) await this.deps.ownership.beginWrite(record, record.id, author).catch(this.deps.logError);
    this.shareIdleTimes();
  }

  onInspected({ quietSince }: Pick<SessionState, 'quietSince'>): void {
    if (this.isInherited && quietSince !== undefined)
      [this.thinkingSince, this.seesToolCalls] = [quietSince, true];
    this.isInherited = false;
  }

  /** The root session calls its model only when all its tools have ended. */
  onModelCall(): void {
    this.thinkingSince ??= this.promptedAt ?? Date.now();
    this.promptedAt = undefined;
  }

  beforeToolCall(): void {
    const wasThinking = this.thinkingSince !== undefined;
    [this.seesToolCalls, this.isInherited] = [true, false];
    this.keepThinkingSpan();
    this.closeOpenSpans(Date.now());
    if (wasThinking) this.trySave();
  }

  afterToolCall(): void {
    this.hasUsedTools = true;
  }

  async afterTurn(): Promise<void> {
    const { author, record } = this;
    const endedAt = Date.now();
    if (this.seesToolCalls || !this.hasUsedTools) this.keepThinkingSpan();
    [this.thinkingSince, this.promptedAt, this.hasUsedTools] = [undefined, undefined, true];
    try {
      const tree = author && (await this.deps.ownership.endWrite(record, record.id, author, record.idle));
      [record.tree, record.idle] = [tree ?? record.tree, []];
    } catch (error) {
      // The agent may be restarted before the end can be recorded.
      record.idle = [...record.idle, [endedAt, OPEN_END]];
      this.deps.logError(error);
    }
  }

  afterShutdown(): void {
    if (!this.record.turn) return;
    this.record.idle = [...this.idleSoFar(), [Date.now(), OPEN_END]];
    this.trySave();
  }

  private shareIdleTimes(): void {
    const { author, record } = this;
    if (author) this.deps.ownership.followIdleTimes(record, record.id, () => this.idleSoFar());
  }

  private idleSoFar(): TimeSpan[] {
    const { record, thinkingSince } = this;
    return this.seesToolCalls && thinkingSince !== undefined
      ? [...record.idle, [thinkingSince, Date.now()]]
      : record.idle;
  }

  private keepThinkingSpan(): void {
    if (this.thinkingSince !== undefined)
      this.record.idle = [...this.record.idle, [this.thinkingSince, OPEN_END]];
    [this.thinkingSince, this.promptedAt] = [undefined, undefined];
  }

  private closeOpenSpans(at: number): void {
    this.record.idle = this.record.idle.map(([from, to]) => [from, Math.min(to, at)]);
  }

  private trySave(): void {
    try {
      this.deps.save();
    } catch (error) {
      this.deps.logError(error);
    }
  }

  private get author(): Author | undefined {
    if (!isReadOnly(this.record.role)) return 'run';
    return this.record.runsVerify ? 'verify' : undefined;
  }
}
