import * as z from 'zod';
import type { Card } from '../../cards.js';
import { branchName, remoteAddress } from '../../environment/names.js';
import { shortCommit } from '../../format.js';
import { RoleEntry, RoleFile } from '../../roles/role.js';
import { plural } from '../../text.js';
import { defineCommand } from '../definition.js';
import { problemNotes, rolesTable, rulesOf } from './cards.js';

export const PACK_FETCH_MS = 60_000;

export const packName = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,49}$/u, 'must be one word of letters, digits and . _ -');

const source = remoteAddress.max(500).describe('A git URL, or a folder');
const installArgs = {
  name: packName
    .optional()
    .describe('What its roles begin with, as in NAME/reviewer; else the last part of the source'),
  confirm: z
    .string()
    .regex(/^[\da-f]{7,64}$/, 'must be the pin that a look at the pack has shown')
    .optional()
    .describe('Install it, if it is still at this pin. With none, it is only shown'),
};

const Pack = z.object({
  name: z.string(),
  source: z.string(),
  pin: z.string().describe("The commit, or the digest of a folder's files"),
  installed: z.boolean(),
  replaces: z.string().nullable().describe('Where the installed pack of this name is from'),
  roles: z.array(RoleEntry),
});
export type Pack = z.infer<typeof Pack>;

export function packCard(
  { name, source: from, pin, installed, replaces, roles }: Pack,
  { ref }: { ref?: string | undefined; source: string },
): Card {
  const validRoles = roles.flatMap(({ role }) => role ?? []);
  const flags = { name, ...(ref !== undefined && { ref }), confirm: pin };
  return {
    title: `${installed ? 'Installed' : 'Not yet installed'}: the pack ${name}, ${plural(validRoles.length, 'role')}`,
    notes: problemNotes(roles),
    fields: [
      { label: 'From', value: `${from} at ${shortCommit(pin)}` },
      ...(replaces === null ? [] : [{ label: 'Replaces', value: replaces }]),
      ...validRoles.flatMap((role) => {
        const more = [role.model && `model ${role.model}`, rulesOf(role)].filter(Boolean).join('; ');
        return more === '' ? [] : { label: role.name, value: more };
      }),
    ],
    tables: [rolesTable(roles)],
    buttons: installed ? [] : [{ label: 'Install', command: 'role add', args: [from], flags }],
  };
}

const ADD_PACK_COMMON = {
  access: 'admin',
  fleetWide: true,
  result: Pack,
  view: packCard,
  passed: ({ installed }: Pack) => installed,
} as const;

export const roleAddCommand = defineCommand({
  ...ADD_PACK_COMMON,
  name: 'role add',
  summary: 'Show what a pack of roles may do, and install it once that is confirmed.',
  takesMs: PACK_FETCH_MS,
  route: { method: 'POST', path: '/roles', status: 200 },
  usage: { positionals: ['source'], examples: ['role add https://example.com/acme/review.git --ref v2'] },
  args: z.strictObject({
    source,
    ref: branchName.optional().describe('The branch, tag or commit; else the default branch'),
    ...installArgs,
  }),
});

/** `halctl role add` sends this for a local folder. */
export const roleUploadCommand = defineCommand({
  ...ADD_PACK_COMMON,
  name: 'role upload',
  summary: 'As `role add`, with the files in the body.',
  route: { method: 'POST', path: '/roles/packs', status: 200 },
  args: z.strictObject({ source, files: z.array(RoleFile).max(500), ...installArgs }),
});

export const roleRemoveCommand = defineCommand({
  name: 'role remove',
  summary: 'Remove a pack of roles. Live runs keep theirs.',
  access: 'admin',
  fleetWide: true,
  route: { method: 'DELETE', path: '/roles/packs/{pack}', status: 200 },
  usage: { positionals: ['pack'], examples: ['role remove review'] },
  args: z.strictObject({ pack: packName.describe('Its name') }),
  result: z.object({ name: z.string() }),
  view: ({ name }) => ({ notes: [`The pack ${name} is removed.`] }),
});
