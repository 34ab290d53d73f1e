import { ManifestBundle } from '../../../protocol/environment/manifest.js';
import type { Store } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE manifest_revisions (
     revision INTEGER PRIMARY KEY, at TEXT NOT NULL, author TEXT NOT NULL, bundle TEXT NOT NULL);`,
];

const NO_MANIFEST: ManifestBundle = { version: '1.0', projects: {}, templates: {} };

export interface RevisionEntry {
  revision: number;
  at: string;
  by: string;
}

/** Every manifest that has been in force. Revision 0 is the empty one. */
export class Revisions {
  constructor(private readonly store: Store) {
    store.migrate('manifest', MIGRATIONS);
  }

  latest(): number {
    const select = 'SELECT max(revision) AS revision FROM manifest_revisions';
    return this.store.statement<{ revision: number | null }>(select).get()?.revision ?? 0;
  }

  bundleOf(revision: number): ManifestBundle {
    const select = 'SELECT bundle FROM manifest_revisions WHERE revision = ?';
    const row = this.store.statement<{ bundle: string }>(select).get(revision);
    return row ? ManifestBundle.parse(JSON.parse(row.bundle)) : NO_MANIFEST;
  }

  newestFirst(before: number, limit: number): RevisionEntry[] {
    const select =
      'SELECT revision, at, author AS by FROM manifest_revisions WHERE revision < ? ORDER BY revision DESC LIMIT ?';
    return this.store.statement<RevisionEntry>(select).all(before, limit);
  }

  add(bundle: ManifestBundle, author: string): number {
    const insert = this.store.statement(
      'INSERT INTO manifest_revisions (at, author, bundle) VALUES (?, ?, ?)',
    );
    return Number(insert.run(new Date().toISOString(), author, JSON.stringify(bundle)).lastInsertRowid);
  }
}
