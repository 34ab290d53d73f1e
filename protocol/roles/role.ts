import * as z from 'zod';
import { matchesWildcards } from '../input/wildcards.js';
import { PermissionRule } from '../permissions/rules.js';

/** Where a project keeps roles of its own. The last two are opencode's. */
export const PROJECT_ROLE_FOLDERS = ['.hal/roles', '.opencode/agents', '.opencode/agent'];

export const APPROVER_ROLE = 'approver';

export const roleName = z
  .string()
  .max(200)
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._/-]*$/u, 'must be the name of a role, as in review/security');

/** A role's file, not yet parsed. It has a `problem` in place of its text if it cannot be read. */
export const RoleFile = z.object({
  name: z.string().max(1000),
  path: z.string().max(5000),
  text: z.string(),
  problem: z.string().optional(),
});
export type RoleFile = z.infer<typeof RoleFile>;

export const RoleOrigin = z.enum(['built-in', 'config', 'pack', 'project']);
export type RoleOrigin = z.infer<typeof RoleOrigin>;

export const Role = z.object({
  name: z.string(),
  description: z.string(),
  origin: RoleOrigin.catch('config'),
  file: z.string(),
  model: z.string().nullable(),
  edit: z.boolean(),
  paths: z.array(z.string()).nullable().describe('All that it may edit; null for any file'),
  shell: z.enum(['none', 'read', 'any']).describe('With `read`, only commands that cannot write'),
  delegates: z.array(z.string()).describe('The roles that it may delegate to; `*` stands for any text'),
  permissions: z.array(PermissionRule).describe("From opencode's keys `tools` and `permission`"),
  ignored: z.array(z.string()).describe('Keys of its file that have no effect in Hal'),
  instructions: z.string(),
});
export type Role = z.infer<typeof Role>;

/** This and the functions below take null for a run with no role, which may do all that its project permits. */
export function isReadOnly(role: Role | null): boolean {
  return role !== null && !role.edit && role.shell !== 'any';
}

/** A role that cannot edit does not use .context/. It reports with hal_report, or in its last message. */
export function keepsNotes(role: Role | null): boolean {
  return role === null || role.edit;
}

export function hasDelegates(role: Role | null): boolean {
  return role === null || role.delegates.length > 0;
}

export function mayDelegateTo(role: Role | null, name: string): boolean {
  return role === null || role.delegates.some((pattern) => matchesWildcards(pattern, name));
}

/** The role is read-only and has no delegates, so nothing that it does can change a file. */
export function cannotChangeFiles(role: Role | null): boolean {
  return isReadOnly(role) && !hasDelegates(role);
}

/** A role file after parsing. It has a `problem` if it is invalid, or is shadowed by another of the same name. */
export const RoleEntry = Role.pick({ name: true, origin: true, file: true }).extend({
  role: Role.nullable(),
  problem: z.string().nullable(),
});
export type RoleEntry = z.infer<typeof RoleEntry>;
