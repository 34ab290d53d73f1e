import * as z from 'zod';
import { type Card, type Table, type Tone, workflowLink } from '../../cards.js';
import { shortCommit } from '../../format.js';
import { pageOf } from '../../records/index.js';
import { defineCommand, pageSize, paging } from '../definition.js';

export const NodeUpgrade = z.object({
  node: z.string(),
  state: z.enum(['pending', 'upgrading', 'upgraded', 'current', 'skipped', 'rolled_back', 'failed']),
  detail: z.string().nullable(),
});
export type NodeUpgrade = z.infer<typeof NodeUpgrade>;

export const Upgrade = z.object({
  id: z.string(),
  state: z.enum(['running', 'done', 'stopped']).describe('It stops at the first node that fails'),
  version: z.string(),
  build: z.string().describe("The SHA-256 of the agent's file"),
  nodes: z.array(NodeUpgrade),
  temporalUrl: z.string().nullable(),
  createdAt: z.string(),
});
export type Upgrade = z.infer<typeof Upgrade>;

export const nodeUpgradeCommand = defineCommand({
  name: 'node upgrade',
  summary:
    "Bring nodes to the supervisor's agent, one at a time. Their runs go on. One that does not come back rolls back.",
  access: 'admin',
  fleetWide: true,
  route: { method: 'POST', path: '/upgrades', status: 202 },
  usage: { positionals: ['node'], examples: ['node upgrade', 'node upgrade build-1'] },
  args: z.strictObject({ node: z.string().min(1).optional().describe('Only this one') }),
  result: Upgrade,
  view: upgradeCard,
  passed: ({ state, nodes }) => state === 'running' || nodes.every(isUpToDate),
});

export const nodeUpgradesCommand = defineCommand({
  name: 'node upgrades',
  summary: 'Show how upgrades stand, newest first.',
  access: 'admin',
  fleetWide: true,
  route: { method: 'GET', path: '/upgrades', status: 200 },
  usage: { positionals: [], examples: ['node upgrades'] },
  args: z.strictObject({ ...paging, limit: pageSize.default(1).describe('How many upgrades to show') }),
  result: pageOf(Upgrade),
  view: ({ items }) =>
    items.length === 0 ? { notes: ['There has been no upgrade.'] } : { tables: items.map(upgradeTable) },
});

function isUpToDate({ state }: NodeUpgrade): boolean {
  return state === 'upgraded' || state === 'current';
}

function upgradeTable({ id, state, version, build, nodes }: Upgrade): Table {
  const toneOfEntry = (entry: NodeUpgrade): Tone =>
    isUpToDate(entry) ? 'good' : entry.state === 'failed' || entry.state === 'rolled_back' ? 'bad' : 'muted';
  return {
    title: `Upgrade ${id} to ${version} (${shortCommit(build)}): ${state}`,
    columns: [{ title: 'Node' }, { title: 'State' }, { title: 'Detail', fit: 'wide' }],
    rows: nodes.map((entry) => [
      entry.node,
      { text: entry.state, tone: toneOfEntry(entry) },
      entry.detail ?? '',
    ]),
  };
}

function upgradeCard(upgrade: Upgrade): Card {
  const { state, temporalUrl } = upgrade;
  return {
    tables: [upgradeTable(upgrade)],
    buttons: state === 'running' ? [{ label: 'How it stands', command: 'node upgrades', args: [] }] : [],
    link: workflowLink(temporalUrl),
  };
}
