import { isReadOnly } from '../../protocol/roles/role.js';
import type { Author, Ownership, Span } from '../ownership/index.js';
import type { SessionRecord } from './record.js';

/** Tells a session's changes to files from those of others, who may write before, after and between its tool calls. */
export class TurnFiles {
  private idle: Span[] = [];
  private thinkingSince: number | undefined;
  /** Not every harness tells of its tool calls before it makes them. */
  private hearsOfTools = false;

  constructor(
    private readonly record: SessionRecord,
    private readonly ownership: Pick<Ownership, 'enter' | 'leave'>,
    private readonly complain: (error: unknown) => void,
  ) {}

  async beforeTurn(): Promise<void> {
    const { author, record } = this;
    if (author) await this.ownership.enter(record, record.id, author).catch(this.complain);
  }

  /** The root session calls its model only when all its tools have ended. */
  onModelCall(): void {
    this.thinkingSince = Date.now();
  }

  onToolCall(): void {
    this.hearsOfTools = true;
    this.endIdleSpan();
  }

  async afterTurn(): Promise<void> {
    const { author, record } = this;
    if (this.hearsOfTools) this.endIdleSpan();
    const { idle } = this;
    [this.idle, this.thinkingSince] = [[], undefined];
    if (author)
      record.tree =
        (await this.ownership.leave(record, record.id, author, idle).catch(this.complain)) ?? record.tree;
  }

  private endIdleSpan(): void {
    if (this.thinkingSince !== undefined) this.idle.push([this.thinkingSince, Date.now()]);
    this.thinkingSince = undefined;
  }

  private get author(): Author | undefined {
    if (!isReadOnly(this.record.role)) return 'run';
    return this.record.runsVerify ? 'verify' : undefined;
  }
}
