import * as z from 'zod';
import { PAGES } from '../../http/dashboard.js';
import { pageOf } from '../../records/index.js';
import { Role, RoleEntry, roleName } from '../../roles/role.js';
import { defineCommand, optionalPaging } from '../definition.js';
import { problemNotes, roleCard, rolesTable } from './cards.js';

const project = z.string().min(1).optional().describe("Also look among this project's own roles");

export const roleListCommand = defineCommand({
  name: 'role list',
  summary: 'List the roles, with what each may do.',
  access: 'viewer',
  route: { method: 'GET', path: '/roles', status: 200 },
  usage: { positionals: ['project'], examples: ['role list', 'role list app'] },
  args: z.strictObject({ project, ...optionalPaging }),
  result: pageOf(RoleEntry),
  view: ({ items }) => ({ notes: problemNotes(items), tables: [rolesTable(items)], page: PAGES.roles }),
});

export const roleShowCommand = defineCommand({
  name: 'role show',
  summary: 'Show a role with its instructions.',
  access: 'viewer',
  // A name may hold a slash, so it goes in the query.
  route: { method: 'GET', path: '/roles/show', status: 200 },
  usage: { positionals: ['name', 'project'], examples: ['role show coordinator'] },
  args: z.strictObject({ name: roleName.describe('The role'), project }),
  result: Role,
  view: roleCard,
});
