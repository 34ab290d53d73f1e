import type { ReactNode } from 'react';
import { powersOf, rulesOf } from '../../protocol/commands/index.js';
import type { Role, RoleEntry } from '../../protocol/roles/role.js';
import { type Column, Table } from '../parts/table.js';
import { Verbatim } from '../parts/text.js';

const COLUMNS: Column<Role>[] = [
  { title: 'Role', cell: ({ name }) => <strong>{name}</strong> },
  { title: 'From', fit: 'optional', cell: ({ origin }) => origin },
  { title: 'Edits', cell: (role) => powersOf(role).edits },
  { title: 'Shell', cell: (role) => powersOf(role).shell },
  { title: 'Delegates to', cell: (role) => powersOf(role).delegates },
  { title: 'Description', fit: 'wide', cell: (role) => <Description role={role} /> },
];

export function RolesTable({ entries }: { entries: RoleEntry[] }): ReactNode {
  return (
    <>
      {entries.map(
        ({ origin, file, problem }) =>
          problem && (
            <p key={`${origin}/${file}`} className="note attention prose">
              {problem}
            </p>
          ),
      )}
      <Table columns={COLUMNS} rows={entries.flatMap(({ role }) => role ?? [])} keyOf={({ name }) => name} />
    </>
  );
}

function Description({ role }: { role: Role }): ReactNode {
  const terms = [role.model && `Model ${role.model}`, rulesOf(role)].filter(Boolean).join('; ');
  return (
    <>
      <details>
        <summary>{role.description || 'Instructions'}</summary>
        <Verbatim text={role.instructions} />
      </details>
      {terms && <p className="muted small">{terms}</p>}
    </>
  );
}
