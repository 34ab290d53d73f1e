import { EventEmitter } from 'node:events';
import Database from 'better-sqlite3';
import { codeOf, HalError, isStorageFailure } from '../../../protocol/errors.js';
import type { Columns } from './columns.js';
import { Queries } from './queries.js';
import { Table } from './table.js';

export const DATABASE_FILE = 'hal.db';

export type Statement<Row = never> = Database.Statement<unknown[], Row>;

/** Writes that are kept in memory for a while, so that many become one. */
export interface WriteBuffer {
  flush(): void;
  discard(): void;
}

/** The one SQLite database. A commit is on disk when it returns. */
export class Store {
  /** `failed` is emitted when the disk has refused a transaction. */
  readonly changes = new EventEmitter<{ failed: [error: HalError] }>();
  readonly queries: Queries;
  private readonly db: Database.Database;
  private readonly statements = new Map<string, Statement<unknown>>();
  private readonly beforeCommitHooks = new Set<() => void>();
  private readonly afterCommitHooks = new Set<() => void>();
  private readonly afterRollbackHooks: (() => void)[] = [];
  private readonly buffers = new Set<WriteBuffer>();
  private readonly migrated = new Set<string>();

  constructor(private readonly file: string) {
    this.db = openDatabase(file);
    this.queries = new Queries(this.db);
  }

  /** Call after the migrations. `name` is in camel case, as the columns are. */
  table<Name extends string, Shape extends Columns>(name: Name, columns: Shape): Table<Name, Shape> {
    return new Table(this.queries, name, columns);
  }

  /** Plain SQL, prepared once, for the hub's floods and for what Kysely cannot say. Nothing checks `Row`. */
  statement<Row = never>(sql: string): Statement<Row>;
  statement(sql: string): Statement<unknown> {
    const statement = this.statements.get(sql) ?? this.db.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  /** Applies those of a capability's migrations that the database has not had. They are numbered by position. */
  migrate(capability: string, migrations: string[]): this {
    const select = this.statement<{ version: number }>('SELECT version FROM migrations WHERE capability = ?');
    const applied = select.get(capability)?.version ?? 0;
    if (applied > migrations.length) throw this.writtenByNewerVersion();

    this.migrated.add(capability);
    if (applied === migrations.length) return this;
    this.transaction(() => {
      for (const sql of migrations.slice(applied)) this.db.exec(sql);
      this.statement('REPLACE INTO migrations VALUES (?, ?)').run(capability, migrations.length);
    });
    return this;
  }

  /** Call when every capability has migrated. One that a version drops has to keep its migrations. */
  seal(): void {
    const stored = this.statement<{ capability: string }>('SELECT capability FROM migrations').all();
    if (stored.some(({ capability }) => !this.migrated.has(capability))) throw this.writtenByNewerVersion();
  }

  /** Runs `work` in a transaction, or in a savepoint of the open one. If it throws, none of it has happened. */
  transaction<Result>(work: () => Result): Result {
    if (this.db.inTransaction) return this.savepoint(work);

    let result: Result;
    try {
      result = this.commit(work);
    } catch (error) {
      this.undoHooksFrom(0, 0);
      if (isStorageFailure(error)) this.changes.emit('failed', HalError.from(error));
      throw error;
    } finally {
      this.beforeCommitHooks.clear();
      this.afterRollbackHooks.length = 0;
    }

    const hooks = [...this.afterCommitHooks];
    this.afterCommitHooks.clear();
    for (const hook of hooks) hook();
    return result;
  }

  /** Has a buffer flushed at the edges of savepoints and before the commit, so that a rollback can simply discard it. */
  flushLater(buffer: WriteBuffer): void {
    this.buffers.add(buffer);
  }

  /** Runs a hook once at the end of the open transaction, however often it was asked for. */
  beforeCommit(hook: () => void): void {
    this.beforeCommitHooks.add(hook);
  }

  /** Runs a hook once, if and when the open transaction has committed. */
  afterCommit(hook: () => void): void {
    this.afterCommitHooks.add(hook);
  }

  /** Undoes a change in memory, if the open transaction or savepoint is rolled back. */
  afterRollback(hook: () => void): void {
    this.afterRollbackHooks.push(hook);
  }

  /** A consistent copy, made in steps between which other work goes on. */
  async copyTo(file: string): Promise<void> {
    await this.db.backup(file);
  }

  close(): void {
    this.db.close();
  }

  private commit<Result>(work: () => Result): Result {
    return this.db
      .transaction(() => {
        const result = work();
        for (const hook of this.beforeCommitHooks) hook();
        this.flushBuffers();
        return result;
      })
      .immediate();
  }

  private savepoint<Result>(work: () => Result): Result {
    this.flushBuffers();
    const [commitHooks, rollbackHooks] = [this.afterCommitHooks.size, this.afterRollbackHooks.length];
    try {
      return this.db.transaction(() => {
        const result = work();
        this.flushBuffers();
        return result;
      })();
    } catch (error) {
      this.undoHooksFrom(commitHooks, rollbackHooks);
      throw error;
    }
  }

  private flushBuffers(): void {
    for (const buffer of this.buffers) buffer.flush();
    this.buffers.clear();
  }

  /** Takes the numbers of hooks that are older than what was rolled back. */
  private undoHooksFrom(commitHooks: number, rollbackHooks: number): void {
    for (const buffer of this.buffers) buffer.discard();
    this.buffers.clear();
    for (const hook of [...this.afterCommitHooks].slice(commitHooks)) this.afterCommitHooks.delete(hook);
    for (const hook of this.afterRollbackHooks.splice(rollbackHooks).toReversed()) hook();
  }

  private writtenByNewerVersion(): HalError {
    return new HalError(
      'data_folder_newer',
      `${this.file} was written by a newer version of hal-supervisor.`,
    );
  }
}

function openDatabase(file: string): Database.Database {
  try {
    const db = new Database(file);
    db.pragma('journal_mode = WAL');
    db.pragma('synchronous = FULL');
    // A page that many commits change is then copied into the database once.
    db.pragma('wal_autocheckpoint = 4000');
    db.pragma('foreign_keys = ON');
    // A savepoint's journal would otherwise go to a temporary file.
    db.pragma('temp_store = MEMORY');
    db.exec('CREATE TABLE IF NOT EXISTS migrations (capability TEXT PRIMARY KEY, version INTEGER NOT NULL)');
    return db;
  } catch (error) {
    if (!/^SQLITE_(NOTADB|CORRUPT|CANTOPEN)/.test(codeOf(error) ?? '')) throw error;
    throw new HalError(
      'storage_failed',
      `${file} is not a usable database.`,
      'Replace it with `halctl restore FILE --force`, or set another `data_dir`.',
    );
  }
}
