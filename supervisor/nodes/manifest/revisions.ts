import { ManifestBundle } from '../../../protocol/environment/manifest.js';
import { column, type Store, type Table } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE manifest_revisions (
     revision INTEGER PRIMARY KEY, at TEXT NOT NULL, author TEXT NOT NULL, bundle TEXT NOT NULL);`,
];

const COLUMNS = {
  revision: column.generated,
  at: column.text,
  author: column.text,
  bundle: column.json(ManifestBundle),
};

const NO_MANIFEST: ManifestBundle = { version: '1.0', projects: {}, templates: {} };

/** Every manifest that has been in force. Revision 0 is the empty one. */
export class Revisions {
  private readonly table: Table<'manifestRevisions', typeof COLUMNS>;

  constructor(private readonly store: Store) {
    this.table = store.migrate('manifest', MIGRATIONS).table('manifestRevisions', COLUMNS);
  }

  latest(): number {
    const { db } = this.table;
    const query = db.selectFrom('manifestRevisions').select(db.fn.max('revision').as('revision'));
    return this.store.queries.first(query)?.revision ?? 0;
  }

  bundleOf(revision: number): ManifestBundle {
    return this.table.find({ revision })?.bundle ?? NO_MANIFEST;
  }

  newestFirst(before: number, limit: number): { revision: number; at: string; by: string }[] {
    const query = this.table.db.selectFrom('manifestRevisions').select(['revision', 'at', 'author as by']);
    return this.store.queries.all(
      query.where('revision', '<', before).orderBy('revision', 'desc').limit(limit),
    );
  }

  add(bundle: ManifestBundle, author: string): number {
    this.table.insert({ at: new Date().toISOString(), author, bundle });
    return this.latest();
  }
}
