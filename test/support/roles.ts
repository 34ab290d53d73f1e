import type { Role } from '../../protocol/roles/role.js';

/** A reader, unless `changes` say otherwise. */
export function aRole(changes: Partial<Role> = {}): Role {
  return {
    name: 'reader',
    description: '',
    origin: 'config',
    file: 'reader.md',
    model: null,
    edit: false,
    paths: null,
    shell: 'read',
    delegates: [],
    permissions: [],
    ignored: [],
    instructions: '',
    ...changes,
  };
}
