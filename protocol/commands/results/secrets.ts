import * as z from 'zod';
import type { Card } from '../../cards.js';
import { pageOf } from '../../records/index.js';
import { fingerprint, KnownSecret } from '../../records/secrets.js';
import { defineCommand, optionalPaging, freeText } from '../definition.js';

const project = z.string().min(1).describe('The project');
const finding = { project, fingerprint: fingerprint.describe('As a finding shows it') };

function describeStatus({ allowedBy, reason }: KnownSecret): string {
  return allowedBy === null ? 'not allowed' : `allowed by ${allowedBy}${reason ? `: ${reason}` : ''}`;
}

function secretsCard(secrets: KnownSecret[]): Card {
  return {
    fields: secrets.map((secret) => ({
      label: secret.fingerprint,
      value: [secret.place, describeStatus(secret)].filter(Boolean).join('; '),
    })),
  };
}

export const secretListCommand = defineCommand({
  name: 'secret list',
  summary: "List what the secrets check has found in a project's runs, and what is allowed there.",
  access: 'viewer',
  route: { method: 'GET', path: '/secrets', status: 200 },
  usage: { positionals: ['project'], examples: ['secret list app'] },
  args: z.strictObject({ project, ...optionalPaging }),
  result: pageOf(KnownSecret),
  view: ({ items }) => (items.length > 0 ? secretsCard(items) : { notes: ['Nothing was found or allowed.'] }),
});

export const secretAllowCommand = defineCommand({
  name: 'secret allow',
  summary: 'Let a finding that is no secret pass the checks and the pushes of a project.',
  access: 'operator',
  route: { method: 'POST', path: '/secrets/allow', status: 200 },
  usage: {
    positionals: ['project', 'fingerprint', 'reason'],
    examples: ['secret allow app 3fa94c01be77 "A made-up key for the tests"'],
  },
  args: z.strictObject({ ...finding, reason: freeText(500).optional().describe('Why it is harmless') }),
  result: KnownSecret,
  view: (secret) => ({
    ...secretsCard([secret]),
    notes: ['`resume` lets a run that waits for this go on, and `publish` tries a refused push again.'],
  }),
});

export const secretRevokeCommand = defineCommand({
  name: 'secret revoke',
  summary: 'Stop allowing a finding.',
  access: 'operator',
  route: { method: 'POST', path: '/secrets/revoke', status: 200 },
  usage: { positionals: ['project', 'fingerprint'], examples: ['secret revoke app 3fa94c01be77'] },
  args: z.strictObject(finding),
  result: KnownSecret,
  view: (secret) => secretsCard([secret]),
});
