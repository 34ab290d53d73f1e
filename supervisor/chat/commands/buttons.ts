import { createHash } from 'node:crypto';
import type { Input } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { type Actor, maySee, type Store } from '../../core/index.js';
import type { ApprovalInbox, Runs } from '../../runs/index.js';

const MIGRATIONS = [
  'CREATE TABLE chat_buttons (id TEXT PRIMARY KEY, action TEXT NOT NULL, pressed_by TEXT, made_at INTEGER NOT NULL) WITHOUT ROWID;',
];

const KEPT_MS = 90 * 24 * 60 * 60 * 1000;

/** What a press does. */
export interface Action {
  command: string;
  input: Input;
  /** The page of the result to show. */
  page?: number;
  /** A press only asks whether the person means it. */
  confirm?: boolean;
  run?: { id: string; sessionId: string | null };
  approvalId?: string;
}

/** A chat carries only a button's id. What it does is a row here, so it outlives a restart and cannot be made up. */
export class Buttons {
  constructor(
    private readonly store: Store,
    private readonly runs: Runs,
    private readonly inbox: ApprovalInbox,
  ) {
    store.migrate('chat', MIGRATIONS);
  }

  /** A message that is tried again has the same `key`, and so the same buttons. */
  add(key: string, action: Action): string {
    const json = JSON.stringify(action);
    const id = createHash('sha256')
      .update(key + json)
      .digest('base64url')
      .slice(0, 22);
    this.store
      .statement('INSERT OR IGNORE INTO chat_buttons VALUES (?, ?, NULL, ?)')
      .run(id, json, Date.now());
    return id;
  }

  /** Refuses a button whose run, session or approval has moved on. */
  actionOf(id: string, actor: Actor): Action {
    const row = this.store
      .statement<{ action: string; pressed_by: string | null }>(
        'SELECT action, pressed_by FROM chat_buttons WHERE id = ?',
      )
      .get(id);
    if (!row) throw stale('it is too old');

    const action: Action = JSON.parse(row.action);
    if (!this.isVisible(action, actor)) throw stale('it is not about this team');
    const why =
      this.whyStale(action) ??
      (row.pressed_by === null ? undefined : `${row.pressed_by} has pressed it already`);
    if (why !== undefined) throw stale(why);
    return action;
  }

  markPressed(id: string, by: string): void {
    this.store.statement('UPDATE chat_buttons SET pressed_by = ? WHERE id = ?').run(by, id);
  }

  forgetOld(): void {
    this.store.statement('DELETE FROM chat_buttons WHERE made_at < ?').run(Date.now() - KEPT_MS);
  }

  private isVisible({ run, approvalId }: Action, actor: Actor): boolean {
    if (approvalId !== undefined) return this.inbox.table.seenBy(actor, approvalId) !== undefined;
    return run === undefined || maySee(actor, this.runs.table.get(run.id).project);
  }

  private whyStale({ run: bound, approvalId }: Action): string | undefined {
    const approval = approvalId === undefined ? undefined : this.inbox.table.get(approvalId);
    if (approval && approval.state !== 'pending')
      return `approval ${approval.id} was already ${approval.state}${approval.decidedBy === null ? '' : ` by ${approval.decidedBy}`}`;

    const run = bound && this.runs.table.get(bound.id);
    if (run && run.endedAt !== null) return `run ${run.id} has ended, and is ${run.state}`;
    return run && run.sessionId !== bound.sessionId
      ? `run ${run.id} has gone on to another session`
      : undefined;
  }
}

function stale(why: string): HalError {
  return new HalError('stale_button', `This button is stale: ${why}.`);
}
