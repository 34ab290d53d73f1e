import { shortCommit } from '../../../protocol/format.js';
import { matchesWildcards } from '../../../protocol/input/wildcards.js';
import { entryOf } from '../../../protocol/roles/parse.js';
import type { RoleEntry, RoleFile } from '../../../protocol/roles/role.js';
import type { Store } from '../../core/index.js';

const MIGRATIONS = [
  'CREATE TABLE role_packs (name TEXT PRIMARY KEY, source TEXT NOT NULL, pin TEXT NOT NULL, files TEXT NOT NULL);',
];

export interface StoredPack {
  name: string;
  source: string;
  pin: string;
  files: RoleFile[];
}

export function originOf({ source, pin }: StoredPack): string {
  return `${source} at ${shortCommit(pin)}`;
}

/** A pack's roles begin with its name, so that it replaces no other. They know each other without it. */
export function entriesOfPack({ name: pack, pin, files }: StoredPack): RoleEntry[] {
  const inFull = (pattern: string): string =>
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
      role: role && { ...role, delegates: role.delegates.map(inFull) },
    }));
}

/** The installed packs, with their files: they are in every backup, and no change at their source reaches them. */
export class PackTable {
  constructor(private readonly store: Store) {
    store.migrate('role_packs', MIGRATIONS);
  }

  all(): StoredPack[] {
    return this.store
      .statement<Omit<StoredPack, 'files'> & { files: string }>('SELECT * FROM role_packs ORDER BY name')
      .all()
      .map((row) => ({ ...row, files: JSON.parse(row.files) }));
  }

  save(pack: StoredPack): void {
    this.store
      .statement('REPLACE INTO role_packs VALUES (@name, @source, @pin, @files)')
      .run({ ...pack, files: JSON.stringify(pack.files) });
  }

  remove(name: string): void {
    this.store.statement('DELETE FROM role_packs WHERE name = ?').run(name);
  }
}
