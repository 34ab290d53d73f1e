import { isReadOnly } from '../../protocol/roles/role.js';
import type { Author, OwnershipTracker, TimeSpan } from '../repository/ownership/index.js';
import type { SessionRecord } from './record.js';

/** Records when a session runs no tool, so that `OwnershipTracker` can attribute edits at those times to a person. */
export class TurnFileTracker {
  private idle: TimeSpan[] = [];
  private thinkingSince: number | undefined;
  /** Set from a prompt until the first model call. */
  private promptedAt: number | undefined;
  /** Not every harness announces a tool call before making it. */
  private seesToolCalls = false;
  private hasUsedTools = true;

  constructor(
    private readonly record: SessionRecord,
    private readonly ownership: Pick<OwnershipTracker, 'beginWrite' | 'endWrite'>,
    private readonly logError: (error: unknown) => void,
  ) {}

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
    if (author) await this.ownership.beginWrite(record, record.id, author).catch(this.logError);
  }

  /** The root session calls its model only when all its tools have ended. */
  onModelCall(): void {
    this.thinkingSince ??= this.promptedAt ?? Date.now();
    this.promptedAt = undefined;
  }

  beforeToolCall(): void {
    this.seesToolCalls = true;
    this.endIdleSpan(Date.now());
  }

  afterToolCall(): void {
    this.hasUsedTools = true;
  }

  async afterTurn(): Promise<void> {
    const { author, record } = this;
    if (this.seesToolCalls || !this.hasUsedTools) this.endIdleSpan(Infinity);
    const { idle } = this;
    [this.idle, this.thinkingSince, this.promptedAt, this.hasUsedTools] = [[], undefined, undefined, true];
    if (!author) return;
    record.tree =
      (await this.ownership.endWrite(record, record.id, author, idle).catch(this.logError)) ?? record.tree;
  }

  private endIdleSpan(at: number): void {
    if (this.thinkingSince !== undefined) this.idle.push([this.thinkingSince, at]);
    [this.thinkingSince, this.promptedAt] = [undefined, undefined];
  }

  private get author(): Author | undefined {
    if (!isReadOnly(this.record.role)) return 'run';
    return this.record.runsVerify ? 'verify' : undefined;
  }
}
