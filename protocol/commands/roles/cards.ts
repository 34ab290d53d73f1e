import { type Card, type Cell, fieldsFrom, type Table } from '../../cards.js';
import { hasDelegates, type Role, type RoleEntry } from '../../roles/role.js';
import { oneLine } from '../../text.js';

const SHELLS: Record<Role['shell'], string> = { none: 'no', read: 'to read', any: 'any command' };

export function powersOf(role: Role): { edits: string; shell: string; delegates: string } {
  const { edit, paths, shell, delegates } = role;
  return {
    edits: edit ? (paths?.join(', ') ?? 'any file') : 'no',
    shell: SHELLS[shell],
    delegates: hasDelegates(role) ? delegates.join(', ') : 'nobody',
  };
}

export function rulesOf({ permissions }: Role): string {
  return permissions.map(({ action, tool, pattern }) => `${action} ${tool} ${pattern}`).join('; ');
}

export function problemNotes(entries: RoleEntry[]): Cell[] {
  return entries.flatMap(({ problem }) =>
    problem === null ? [] : { text: problem, tone: 'attention' as const },
  );
}

export function rolesTable(entries: RoleEntry[]): Table {
  const titles = ['Role', 'From', 'Edits', 'Shell'].map((title) => ({ title }));
  return {
    columns: [...titles, { title: 'Delegates to', fit: 'wide' }, { title: 'Description', fit: 'wide' }],
    rows: entries
      .flatMap(({ role }) => role ?? [])
      .map((role) => {
        const { edits, shell, delegates } = powersOf(role);
        return [role.name, role.origin, edits, shell, delegates, oneLine(role.description, 200)];
      }),
  };
}

export function roleCard(role: Role): Card {
  const { edits, shell, delegates } = powersOf(role);
  const fields = {
    File: role.file,
    Model: role.model,
    Edits: edits,
    Shell: shell,
    'Delegates to': delegates,
    Rules: rulesOf(role),
    'Ignored keys': role.ignored.join(', '),
  };
  return {
    title: `Role ${role.name}`,
    notes: role.description === '' ? [] : [role.description],
    fields: fieldsFrom(fields),
    preformatted: role.instructions,
  };
}
