import type { MemoryEntry } from '../../../protocol/records/memory.js';
import { newId, type Store, type Visibility, VISIBLE } from '../../core/index.js';
import { indexedForm } from './words.js';

const MIGRATIONS = [
  `CREATE TABLE memory (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, project TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
     pinned INTEGER NOT NULL, author TEXT NOT NULL, run_id TEXT, created_at TEXT NOT NULL);
   CREATE INDEX memory_by_project ON memory (project, pinned);
   CREATE INDEX memory_by_run ON memory (run_id);
   CREATE VIRTUAL TABLE memory_words USING fts5(
     words, content = '', contentless_delete = 1, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'");`,
];

const COLUMNS = 'id, project, kind, text, pinned, author, run_id AS runId, created_at AS createdAt';

type Row = Omit<MemoryEntry, 'pinned'> & { pinned: number };

/** One project's memory, or that of all which an actor may see. */
export type Scope = { project: string } | Visibility;

export interface Window {
  offset: number;
  limit: number;
}

export interface Found {
  entry: MemoryEntry;
  /** Higher is better. It means something only beside the others of one search. */
  score: number;
}

export class MemoryTable {
  constructor(private readonly store: Store) {
    store.migrate('memory', MIGRATIONS);
  }

  find(id: string): MemoryEntry | undefined {
    return this.select('id = ?', id)[0];
  }

  withText(project: string, text: string): MemoryEntry | undefined {
    return this.select('project = ? AND text = ?', project, text)[0];
  }

  ofRun(runId: string): MemoryEntry[] {
    return this.select('run_id = ?', runId);
  }

  /** Oldest first. */
  pinnedIn(project: string): MemoryEntry[] {
    return this.select('project = ? AND pinned = 1 ORDER BY position', project);
  }

  /** The pinned first. */
  newest(scope: Scope, window: Window): MemoryEntry[] {
    const clause = `${within(scope)} ORDER BY pinned DESC, position DESC LIMIT @limit OFFSET @offset`;
    return this.select(clause, { ...scope, ...window });
  }

  /** `query` comes from `queryFor`. */
  matching(query: string, scope: Scope, window: Window): Found[] {
    // CROSS keeps the index outermost. The other way round, it would be searched once for each entry.
    return this.store
      .statement<Row & { score: number }>(
        `SELECT ${COLUMNS}, -bm25(memory_words) AS score FROM memory_words CROSS JOIN memory ON position = memory_words.rowid
         WHERE memory_words MATCH @query AND ${within(scope)} ORDER BY score DESC, position DESC LIMIT @limit OFFSET @offset`,
      )
      .all({ query, ...scope, ...window })
      .map(({ score, ...row }) => ({ entry: entryOf(row), score }));
  }

  /** Call inside a transaction. It is found by `topic`. */
  add(given: Omit<MemoryEntry, 'id' | 'createdAt'>, topic: string = given.text): MemoryEntry {
    const id = newId('n', (taken) => this.find(taken) !== undefined);
    const entry = { id, ...given, createdAt: new Date().toISOString() };
    const { lastInsertRowid } = this.store
      .statement(
        'INSERT INTO memory VALUES (NULL, @id, @project, @kind, @text, @pinned, @author, @runId, @createdAt)',
      )
      .run({ ...entry, pinned: Number(entry.pinned) });
    this.store
      .statement('INSERT INTO memory_words (rowid, words) VALUES (?, ?)')
      .run(lastInsertRowid, indexedForm(topic));
    return entry;
  }

  /** Call inside a transaction. */
  remove(id: string): void {
    this.store
      .statement('DELETE FROM memory_words WHERE rowid = (SELECT position FROM memory WHERE id = ?)')
      .run(id);
    this.store.statement('DELETE FROM memory WHERE id = ?').run(id);
  }

  private select(clause: string, ...values: unknown[]): MemoryEntry[] {
    return this.store
      .statement<Row>(`SELECT ${COLUMNS} FROM memory WHERE ${clause}`)
      .all(...values)
      .map(entryOf);
  }
}

function within(scope: Scope): string {
  return 'project' in scope ? 'project = @project' : VISIBLE;
}

function entryOf(row: Row): MemoryEntry {
  return { ...row, pinned: row.pinned === 1 };
}
