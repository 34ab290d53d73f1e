import { sql } from 'kysely';
import * as z from 'zod';
import { auditCommand, AuditEntry } from '../../../protocol/commands/index.js';
import type { Page } from '../../../protocol/records/index.js';
import { shorten } from '../../../protocol/text.js';
import type { Actor } from '../access/actor.js';
import type { Capability } from '../capability.js';
import { defineHook, type Hooks } from '../hooks.js';
import { column } from '../store/columns.js';
import { rowsBefore, toPage } from '../store/paging.js';
import type { Store } from '../store/store.js';
import type { Table } from '../store/table.js';
import { handle } from './handler.js';

const MIGRATIONS = [
  `CREATE TABLE audit (
     id INTEGER PRIMARY KEY, at TEXT NOT NULL, actor TEXT NOT NULL, team TEXT, surface TEXT NOT NULL, address TEXT,
     command TEXT NOT NULL, args TEXT NOT NULL, outcome TEXT NOT NULL);`,
];

const COLUMNS = { ...AuditEntry.shape, id: column.generated };

const AUDITED_CHARACTERS = 2000;

export const auditEntryCommitted = defineHook<[entry: Omit<AuditEntry, 'id'>]>();

/** Whoever changed something. Not all of them have given a command, or have a name that Hal could know. */
export type Author = Pick<Actor, 'name' | 'surface' | 'address'> & { team?: { name: string } | null };

/** Every change, and every command that would have been one. Nothing prunes it. */
export class Audit implements Capability {
  readonly commands = [handle(auditCommand, (filter, actor) => this.page(filter, actor))];
  private readonly table: Table<'audit', typeof COLUMNS>;

  constructor(
    private readonly store: Store,
    private readonly hooks: Hooks,
    private readonly mask: (text: string) => string,
  ) {
    this.table = store.migrate('audit', MIGRATIONS).table('audit', COLUMNS);
  }

  record(
    { name, team, surface, address }: Author,
    command: string,
    input: unknown,
    outcome: string = 'ok',
  ): void {
    const entry = {
      at: new Date().toISOString(),
      actor: name,
      team: team?.name ?? null,
      surface,
      address: address ?? null,
      command,
      args: shorten(this.mask(JSON.stringify(input)), AUDITED_CHARACTERS),
      outcome,
    };
    this.store.transaction(() => {
      this.table.insert(entry);
      this.store.afterCommit(() => this.hooks.call(auditEntryCommitted, entry));
    });
  }

  /** A team sees what its own members did. */
  private page(
    { actor, command, refused, after, limit }: z.infer<typeof auditCommand.args>,
    { team }: Actor,
  ): Page<AuditEntry> {
    let query = this.table.db.selectFrom('audit').selectAll().where('id', '<', rowsBefore(after));
    if (team) query = query.where('team', '=', team.name);
    if (command !== undefined) query = query.where('command', '=', command);
    if (actor !== undefined) query = query.where(sql<boolean>`instr(actor, ${actor})`);
    if (refused) query = query.where('outcome', '!=', 'ok');
    const rows = this.store.queries.all(query.orderBy('id', 'desc').limit(limit + 1));
    return toPage(rows, limit, 'id');
  }
}
