import * as z from 'zod';
import type { Cell, Column } from '../cards.js';
import { formatAge, formatTime } from '../format.js';
import { pageOf } from '../records/index.js';
import { plural } from '../text.js';
import { Token, TokenAccess, tokenName } from '../tokens.js';
import { ACCESS_LEVELS, defineCommand, paging } from './definition.js';

export const tokenCreateCommand = defineCommand({
  name: 'token create',
  summary: 'Make a named token, and show it this once.',
  access: 'admin',
  secret: true,
  route: { method: 'POST', path: '/tokens', status: 200 },
  usage: {
    positionals: ['name'],
    examples: ['token create kim --access operator', 'token create lee --access admin --team android'],
  },
  args: z.strictObject({
    name: tokenName.describe('Who holds it. Their commands are recorded under this name'),
    access: TokenAccess.describe('What it may do. A node token may only connect as a node'),
    team: z
      .string()
      .min(1)
      .optional()
      .describe("Limit it to this team's projects. A team's admin can make no other"),
    node: z.string().min(1).optional().describe('For a node token: a node that is to change over to it'),
  }),
  result: Token.extend({
    token: z.string(),
    pin: z
      .string()
      .nullable()
      .default(null)
      .describe("Of the supervisor's own certificate, if other machines need it"),
  }),
  view: ({ id, name, access, team, token, pin }) => ({
    notes: [
      `Made token ${id} for ${name}, with ${access} access${team === null ? '' : ` in the team ${team}`}. Copy it now: it is not shown again.`,
      ...(pin === null
        ? []
        : [
            `On another machine, use it with \`${access === 'node' ? 'hal-agent --supervisor' : 'halctl login'} HOST:PORT --pin ${pin}\`.`,
          ]),
    ],
    preformatted: token,
  }),
});

export const tokenListCommand = defineCommand({
  name: 'token list',
  summary: 'List the tokens and the open invites, oldest first.',
  access: 'admin',
  route: { method: 'GET', path: '/tokens', status: 200 },
  usage: { positionals: [], examples: ['token list'] },
  args: z.strictObject(paging),
  result: pageOf(Token),
  view: ({ items }, _args, now) =>
    items.length > 0
      ? { tables: [{ columns: COLUMNS, rows: items.map((token) => tokenRow(token, now)) }] }
      : { notes: ['There is no token but server.auth_token. Make one with `halctl token create`.'] },
});

export const tokenRevokeCommand = defineCommand({
  name: 'token revoke',
  summary: 'End a token or an invite, and close the connections that use it.',
  access: 'admin',
  route: { method: 'DELETE', path: '/tokens/{id}', status: 200 },
  usage: { positionals: ['id'], examples: ['token revoke kim', 'token revoke t7k2m9x'] },
  args: z.strictObject({ id: z.string().min(1).describe('The id or the name that `token list` shows') }),
  result: Token,
  view: ({ id, name }) => ({ notes: [`Revoked ${name} (${id}).`] }),
});

export const dashboardCommand = defineCommand({
  name: 'dashboard',
  summary: 'Print a link that signs a browser in to the dashboard once, with your access.',
  access: 'viewer',
  secret: true,
  route: { method: 'POST', path: '/sign-in-links', status: 200 },
  usage: { positionals: [], examples: ['dashboard'] },
  args: z.strictObject({}),
  result: z.object({ url: z.string(), expiresAt: z.string() }),
  view: ({ url, expiresAt }) => ({
    notes: [`This link signs in once, until ${formatTime(expiresAt)}:`],
    preformatted: url,
  }),
});

export const whoamiCommand = defineCommand({
  name: 'whoami',
  summary: 'Show the name, the access and the team of whoever asks.',
  access: 'viewer',
  route: { method: 'GET', path: '/whoami', status: 200 },
  args: z.strictObject({}),
  result: z.object({
    name: z.string(),
    access: z.enum(ACCESS_LEVELS),
    team: z.string().nullable().default(null),
  }),
});

const COLUMNS: Column[] = [
  ...['Id', 'Name', 'Access', 'Made'].map((title) => ({ title })),
  { title: 'By', fit: 'optional' },
];

function tokenRow(
  { id, name, access, team, createdAt, createdBy, usesLeft, expiresAt }: Token,
  now: Date,
): Cell[] {
  const limits =
    usesLeft === null || expiresAt === null
      ? ''
      : `: ${plural(usesLeft, 'use')} until ${formatTime(expiresAt)}`;
  return [
    id,
    name,
    access + (team === null ? '' : ` of ${team}`) + limits,
    formatAge(createdAt, now),
    createdBy,
  ];
}
