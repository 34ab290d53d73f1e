import { type Expression, sql, type SqlBool } from 'kysely';
import { MemoryEntry } from '../../../protocol/records/memory.js';
import {
  type Actor,
  column,
  isVisibleTo,
  newId,
  queryBuilder,
  type SchemaOf,
  type Store,
  type Table,
} from '../../core/index.js';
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

const COLUMNS = { ...MemoryEntry.shape, position: column.generated, pinned: column.flag };

const db = queryBuilder<
  SchemaOf<'memory', typeof COLUMNS> & { memoryWords: { rowid: number; words: string } }
>();
const FIELDS = MemoryEntry.keyof().options;

/** One project, or every project that an actor may see. */
export type Scope = { project: string } | { actor: Actor };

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
  private readonly table: Table<'memory', typeof COLUMNS>;

  constructor(private readonly store: Store) {
    this.table = store.migrate('memory', MIGRATIONS).table('memory', COLUMNS);
  }

  find(id: string): MemoryEntry | undefined {
    return this.select({ id })[0];
  }

  withText(project: string, text: string): MemoryEntry | undefined {
    return this.select({ project, text })[0];
  }

  ofRun(runId: string): MemoryEntry[] {
    return this.select({ runId });
  }

  pinnedIn(project: string): MemoryEntry[] {
    return this.select({ project, pinned: true });
  }

  /** Pinned entries come first. */
  newest(scope: Scope, { limit, offset }: Window): MemoryEntry[] {
    const sorted = db
      .selectFrom('memory')
      .select(FIELDS)
      .orderBy('pinned', 'desc')
      .orderBy('position', 'desc');
    return this.store.queries.all(sorted.where(within(scope)).limit(limit).offset(offset));
  }

  /** `query` comes from `queryFor`. */
  matching(query: string, scope: Scope, { limit, offset }: Window): Found[] {
    // CROSS JOIN keeps the full-text index in the outer loop. Otherwise it would be searched once for each entry.
    const matches = db
      .selectFrom('memoryWords')
      .crossJoin('memory')
      .whereRef('position', '=', 'memoryWords.rowid')
      .where(sql<boolean>`memory_words MATCH ${query}`)
      .where(within(scope))
      .select([...FIELDS, sql<number>`-bm25(memory_words)`.as('score')])
      .orderBy('score', 'desc')
      .orderBy('position', 'desc');
    return this.store.queries
      .all(matches.limit(limit).offset(offset))
      .map(({ score, ...entry }) => ({ entry, score }));
  }

  /** Call inside a transaction. Searches match `topic`. */
  add(given: Omit<MemoryEntry, 'id' | 'createdAt'>, topic: string = given.text): MemoryEntry {
    const id = newId('n', (taken) => this.table.has({ id: taken }));
    const entry = { id, ...given, createdAt: new Date().toISOString() };
    this.table.insert(entry);
    this.store.queries.run(
      db.insertInto('memoryWords').values({ rowid: positionOf(id), words: indexedForm(topic) }),
    );
    return entry;
  }

  /** Call inside a transaction. */
  remove(id: string): void {
    this.store.queries.run(db.deleteFrom('memoryWords').where('rowid', '=', positionOf(id)));
    this.table.delete({ id });
  }

  /** Oldest first. */
  private select(match: Partial<MemoryEntry>): MemoryEntry[] {
    return this.table.all(match).map(({ position: _position, ...entry }) => entry);
  }
}

function positionOf(id: string): Expression<number> {
  return db.selectFrom('memory').select('position').where('id', '=', id).$asScalar();
}

function within(scope: Scope): Expression<SqlBool> {
  return 'project' in scope ? sql`project = ${scope.project}` : isVisibleTo(scope.actor);
}
