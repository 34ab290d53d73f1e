import * as z from 'zod';
import { type RoleEntry, RoleFile } from '../../../protocol/roles/role.js';
import { type Capability, on, type Store } from '../../core/index.js';
import { runBegun, runEnded } from '../hooks.js';
import type { RunRow } from '../row.js';
import type { RunTable } from '../table.js';
import type { Roles } from './roles.js';

const MIGRATIONS = [
  'CREATE TABLE project_roles (run_id TEXT PRIMARY KEY REFERENCES runs (id), files TEXT NOT NULL);',
];

/** The roles that a run can name. Its project's are kept from before its first session, which could write itself a mightier one. */
export class RunRoles implements Capability {
  readonly hookHandlers = [
    on(runBegun, ({ id, parent_id }, { roleFiles }) => {
      if (parent_id === null && roleFiles.length > 0)
        this.store
          .statement('INSERT OR IGNORE INTO project_roles VALUES (?, ?)')
          .run(id, JSON.stringify(roleFiles));
    }),
    on(runEnded, ({ id }) => this.store.statement('DELETE FROM project_roles WHERE run_id = ?').run(id)),
  ];

  constructor(
    private readonly store: Store,
    private readonly roles: Roles,
    private readonly runs: RunTable,
  ) {
    store.migrate('delegation', MIGRATIONS);
  }

  knownTo(run: RunRow): RoleEntry[] {
    const row = this.store
      .statement<{ files: string }>('SELECT files FROM project_roles WHERE run_id = ?')
      .get(this.runs.topOf(run).id);
    return this.roles.entries(row ? z.array(RoleFile).parse(JSON.parse(row.files)) : []);
  }
}
