import { createHash } from 'node:crypto';
import * as z from 'zod';
import { HalError } from '../../../protocol/errors.js';
import { type Actor, column, maySee, type SchemaOf, type Table } from '../../core/index.js';
import type { RunServices } from '../../runs/index.js';

const MIGRATIONS = [
  'CREATE TABLE chat_buttons (id TEXT PRIMARY KEY, action TEXT NOT NULL, pressed_by TEXT, made_at INTEGER NOT NULL) WITHOUT ROWID;',
];

/** What a press does. */
const Action = z.object({
  command: z.string(),
  input: z.record(z.string(), z.unknown()),
  /** The page of the result to show. */
  page: z.number().optional(),
  /** The press only asks for a confirmation. */
  confirm: z.boolean().optional(),
  run: z.object({ id: z.string(), sessionId: z.string().nullable() }).optional(),
  approvalId: z.string().optional(),
});
export type Action = z.infer<typeof Action>;

const COLUMNS = {
  id: column.text,
  action: column.json(Action),
  pressedBy: column.textOrNull,
  madeAt: column.number,
};
export type ChatButtonsSchema = SchemaOf<'chatButtons', typeof COLUMNS>;

/** A chat carries only a button's id. What it does is a row here, so it outlives a restart and cannot be made up. */
export class Buttons {
  private readonly table: Table<'chatButtons', typeof COLUMNS>;

  constructor(private readonly deps: RunServices) {
    this.table = deps.store.migrate('chat', MIGRATIONS).table('chatButtons', COLUMNS);
  }

  /** A retried message has the same `key`, and so gets the same button ids. */
  add(key: string, action: Action): string {
    const id = createHash('sha256')
      .update(key + JSON.stringify(action))
      .digest('base64url')
      .slice(0, 22);
    this.table.insert({ id, action, madeAt: Date.now() }, 'ignore');
    return id;
  }

  /** Refuses a button whose run, session or approval has moved on. */
  actionOf(id: string, actor: Actor): Action {
    const row = this.table.find({ id });
    if (!row) throw stale('it is too old');

    const { action, pressedBy } = row;
    if (!this.isVisible(action, actor)) throw stale('it is not about this team');
    const why =
      this.whyStale(action) ?? (pressedBy === null ? undefined : `${pressedBy} has pressed it already`);
    if (why !== undefined) throw stale(why);
    return action;
  }

  markPressed(id: string, by: string): void {
    this.table.update({ id }, { pressedBy: by });
  }

  private isVisible({ run, approvalId }: Action, actor: Actor): boolean {
    if (approvalId !== undefined) return this.deps.inbox.table.seenBy(actor, approvalId) !== undefined;
    return run === undefined || maySee(actor, this.deps.runs.table.get(run.id).project);
  }

  private whyStale({ run: bound, approvalId }: Action): string | undefined {
    const approval = approvalId === undefined ? undefined : this.deps.inbox.table.get(approvalId);
    if (approval && approval.state !== 'pending')
      return `approval ${approval.id} was already ${approval.state}${approval.decidedBy === null ? '' : ` by ${approval.decidedBy}`}`;

    const run = bound && this.deps.runs.table.get(bound.id);
    if (run && run.endedAt !== null) return `run ${run.id} has ended, and is ${run.state}`;
    return run && run.sessionId !== bound.sessionId
      ? `run ${run.id} has gone on to another session`
      : undefined;
  }
}

function stale(why: string): HalError {
  return new HalError('stale_button', `This button is stale: ${why}.`);
}
