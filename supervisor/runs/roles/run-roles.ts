import * as z from 'zod';
import { type RoleEntry, RoleFile } from '../../../protocol/roles/role.js';
import { type Capability, column, type CoreServices, on, type Table } from '../../core/index.js';
import { runBegun, runEnded } from '../hooks.js';
import type { StoredRun } from '../run.js';
import type { Runs } from '../runs.js';
import type { Roles } from './roles.js';

const MIGRATIONS = [
  'CREATE TABLE project_roles (run_id TEXT PRIMARY KEY REFERENCES runs (id), files TEXT NOT NULL);',
];

const COLUMNS = { runId: column.text, files: column.json(z.array(RoleFile)) };

/** The roles that a run can name. The project's are stored before its first session, which could widen them. */
export class RunRoles implements Capability {
  readonly hookHandlers = [
    on(runBegun, ({ id, parentId }, { roleFiles: files }) => {
      if (parentId === null && files.length > 0) this.table.insert({ runId: id, files }, 'ignore');
    }),
    on(runEnded, ({ id }) => this.table.delete({ runId: id })),
  ];
  private readonly table: Table<'projectRoles', typeof COLUMNS>;

  constructor(private readonly deps: CoreServices & { roles: Roles; runs: Runs }) {
    this.table = deps.store.migrate('delegation', MIGRATIONS).table('projectRoles', COLUMNS);
  }

  knownTo(run: StoredRun): RoleEntry[] {
    return this.deps.roles.entries(this.table.find({ runId: this.deps.runs.table.topOf(run).id })?.files);
  }
}
