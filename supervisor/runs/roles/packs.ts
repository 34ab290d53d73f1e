import * as z from 'zod';
import { shortCommit } from '../../../protocol/format.js';
import { matchesWildcards } from '../../../protocol/input/wildcards.js';
import { entryOf } from '../../../protocol/roles/parse.js';
import { type RoleEntry, RoleFile } from '../../../protocol/roles/role.js';
import { column, type RowOf, type Store, type Table } from '../../core/index.js';

const MIGRATIONS = [
  'CREATE TABLE role_packs (name TEXT PRIMARY KEY, source TEXT NOT NULL, pin TEXT NOT NULL, files TEXT NOT NULL);',
];

const COLUMNS = {
  name: column.text,
  source: column.text,
  pin: column.text,
  files: column.json(z.array(RoleFile)),
};
export type StoredPack = RowOf<typeof COLUMNS>;

export function originOf({ source, pin }: StoredPack): string {
  return `${source} at ${shortCommit(pin)}`;
}

/** A pack's name prefixes its roles, so that they replace no others. Their `delegates` may leave the prefix out. */
export function entriesOfPack({ name: pack, pin, files }: StoredPack): RoleEntry[] {
  const qualify = (pattern: string): string =>
    files.some(({ name }) => matchesWildcards(pattern, name)) ? `${pack}/${pattern}` : pattern;

  return files
    .flatMap(
      (file) =>
        entryOf(
          { ...file, name: `${pack}/${file.name}`, path: `${pack}@${shortCommit(pin)}:${file.path}` },
          'pack',
        ) ?? [],
    )
    .map(({ role, ...entry }) => ({
      ...entry,
      role: role && { ...role, delegates: role.delegates.map(qualify) },
    }));
}

/** The installed packs, with their files: they are in every backup, and no change at their source reaches them. */
export class PackTable {
  private readonly table: Table<'rolePacks', typeof COLUMNS>;

  constructor(private readonly store: Store) {
    this.table = store.migrate('role_packs', MIGRATIONS).table('rolePacks', COLUMNS);
  }

  all(): StoredPack[] {
    return this.store.queries.all(this.table.db.selectFrom('rolePacks').selectAll().orderBy('name'));
  }

  save(pack: StoredPack): void {
    this.table.insert(pack, 'update');
  }

  remove(name: string): void {
    this.table.delete({ name });
  }
}
