import * as z from 'zod';
import { auditCommand, type AuditEntry } from '../../../protocol/commands/index.js';
import type { Page } from '../../../protocol/records/index.js';
import { shorten } from '../../../protocol/text.js';
import type { Actor } from '../access/actor.js';
import type { Capability } from '../capability.js';
import { defineHook, type Hooks } from '../hooks.js';
import { rowsBefore, toPage } from '../store/paging.js';
import type { Store } from '../store/store.js';
import { handle } from './handler.js';

const MIGRATIONS = [
  `CREATE TABLE audit (
     id INTEGER PRIMARY KEY, at TEXT NOT NULL, actor TEXT NOT NULL, team TEXT, surface TEXT NOT NULL, address TEXT,
     command TEXT NOT NULL, args TEXT NOT NULL, outcome TEXT NOT NULL);`,
];

const AUDITED_CHARACTERS = 2000;

export const auditEntryCommitted = defineHook<[entry: Omit<AuditEntry, 'id'>]>();

/** Whoever changed something. Not all of them have given a command, or have a name that Hal could know. */
export type Author = Pick<Actor, 'name' | 'surface' | 'address'> & { team?: { name: string } | null };

/** Every change, and every command that would have been one. Nothing prunes it. */
export class Audit implements Capability {
  readonly commands = [handle(auditCommand, (filter, actor) => this.page(filter, actor))];

  constructor(
    private readonly store: Store,
    private readonly hooks: Hooks,
    private readonly mask: (text: string) => string,
  ) {
    store.migrate('audit', MIGRATIONS);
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
      this.store
        .statement(
          'INSERT INTO audit VALUES (NULL, @at, @actor, @team, @surface, @address, @command, @args, @outcome)',
        )
        .run(entry);
      this.store.afterCommit(() => this.hooks.call(auditEntryCommitted, entry));
    });
  }

  /** A team sees what its own members did. */
  private page(
    { actor, command, refused, after, limit }: z.infer<typeof auditCommand.args>,
    { team }: Actor,
  ): Page<AuditEntry> {
    const rows = this.store
      .statement<AuditEntry>(
        `SELECT * FROM audit WHERE id < @before AND team IS coalesce(@team, team) AND command = coalesce(@command, command)
           AND instr(actor, @actor) AND (outcome != 'ok' OR NOT @refused) ORDER BY id DESC LIMIT @limit + 1`,
      )
      .all({
        before: rowsBefore(after),
        team: team?.name ?? null,
        command: command ?? null,
        actor: actor ?? '',
        refused: Number(refused ?? false),
        limit,
      });
    return toPage(rows, limit, { cursorOf: ({ id }) => id, itemOf: (entry) => entry });
  }
}
