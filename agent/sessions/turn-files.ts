import { isReadOnly } from '../../protocol/roles/role.js';
import type { Author, Ownership, Span } from '../ownership/index.js';
import type { SessionRecord } from './record.js';

/** Tells a session's changes to files from those of others, who may write before, after and between its tool calls. */
export class TurnFiles {
  private idle: Span[] = [];
  private thinkingSince: number | undefined;
  /** Set from a prompt until the first model call. */
  private promptedAt: number | undefined;
  /** Not every harness tells of its tool calls before it makes them. */
  private hearsOfTools = false;
  private hasUsedTools = true;

  constructor(
    private readonly record: SessionRecord,
    private readonly ownership: Pick<Ownership, 'enter' | 'leave'>,
    private readonly complain: (error: unknown) => void,
  ) {}

  /** As far as the harness tells. */
  get isInToolCall(): boolean {
    return (
      this.hearsOfTools && this.record.turn !== null && (this.thinkingSince ?? this.promptedAt) === undefined
    );
  }

  async beforeTurn(): Promise<void> {
    const { author, record } = this;
    this.promptedAt = Date.now();
    this.hasUsedTools = false;
    if (author) await this.ownership.enter(record, record.id, author).catch(this.complain);
  }

  /** The root session calls its model only when all its tools have ended. */
  onModelCall(): void {
    this.thinkingSince ??= this.promptedAt ?? Date.now();
    this.promptedAt = undefined;
  }

  beforeToolCall(): void {
    this.hearsOfTools = true;
    this.endIdleSpan(Date.now());
  }

  afterToolCall(): void {
    this.hasUsedTools = true;
  }

  async afterTurn(): Promise<void> {
    const { author, record } = this;
    if (this.hearsOfTools || !this.hasUsedTools) this.endIdleSpan(Infinity);
    const { idle } = this;
    [this.idle, this.thinkingSince, this.promptedAt, this.hasUsedTools] = [[], undefined, undefined, true];
    if (!author) return;
    record.tree =
      (await this.ownership.leave(record, record.id, author, idle).catch(this.complain)) ?? record.tree;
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
