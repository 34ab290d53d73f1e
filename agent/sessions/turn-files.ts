import { isReadOnly } from '../../protocol/roles/role.js';
import type { Harness, SessionState } from '../harness/index.js';
import {
  type Author,
  OPEN_END,
  type OwnershipTracker,
  type TimeSpan,
} from '../repository/ownership/index.js';
import type { SessionRecord } from './record.js';

interface TurnFileDeps {
  ownership: Pick<OwnershipTracker, 'beginWrite' | 'followIdleTimes' | 'endWrite' | 'isWorktree'>;
  harness: Pick<Harness, 'history' | 'inspect'>;
  save(): void;
  logError: (error: unknown) => void;
}

/** Records when a session runs no tool, so that `OwnershipTracker` can attribute edits at those times to a person. */
export class TurnFileTracker {
  /** Kept out of the record while the harness runs, as its tools may go on while the agent is down. */
  private thinkingSince: number | undefined;
  /** Set from a prompt until the first model call. */
  private promptedAt: number | undefined;
  /** Not every harness announces a tool call before making it. */
  private seesToolCalls = false;
  private hasUsedTools = true;
  /** An earlier agent began the turn, and this one has not read the session yet. */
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

  async onInspected({ quietSince }: Pick<SessionState, 'quietSince'>): Promise<void> {
    if (!this.isInherited) return;
    const since = quietSince && (await this.withSubagents(quietSince).catch(this.deps.logError));
    if (since && !this.seesToolCalls) [this.thinkingSince, this.seesToolCalls] = [since, true];
    this.isInherited = false;
  }

  /** A subagent may work in the background. */
  private async withSubagents(rootQuietSince: number): Promise<number | undefined> {
    const { record, deps } = this;
    let since = rootQuietSince;
    for (const { kind, sessionId: id } of await deps.harness.history(record)) {
      if (kind !== 'created' || id === record.id) continue;
      const { quietSince } = await deps.harness.inspect({ ...record, id }, []);
      if (quietSince === undefined) return undefined;
      since = Math.max(since, quietSince);
    }
    return since;
  }

  /** The root session calls its model only when all its tools have ended. */
  onModelCall(): void {
    this.thinkingSince ??= this.promptedAt ?? Date.now();
    this.promptedAt = undefined;
  }

  beforeToolCall(): void {
    const wasThinking = this.thinkingSince !== undefined;
    this.seesToolCalls = true;
    this.stopThinking();
    this.closeOpenSpans(Date.now());
    if (wasThinking && this.author && !this.deps.ownership.isWorktree(this.record.directory)) this.trySave();
  }

  afterToolCall(): void {
    this.hasUsedTools = true;
  }

  async afterTurn(): Promise<void> {
    const { author, record } = this;
    const endedAt = Date.now();
    if (this.seesToolCalls || !this.hasUsedTools) this.stopThinking();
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

  /** Its span stays open until a tool call or a prompt closes it. */
  private stopThinking(): void {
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
