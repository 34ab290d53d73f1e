import * as z from 'zod';
import type { Card, Cell } from '../../cards.js';
import { formatAge, UNKNOWN } from '../../format.js';
import { describeHarness } from '../../harnesses.js';
import { Node, pageOf } from '../../records/index.js';
import { defineCommand, paging } from '../definition.js';

const STATUS_TONES = { offline: 'bad', degraded: 'attention', online: 'good' } as const;

export const nodesCommand = defineCommand({
  name: 'nodes',
  summary: 'List nodes with their projects and load.',
  access: 'viewer',
  route: { method: 'GET', path: '/nodes', status: 200 },
  usage: { positionals: [], examples: ['nodes'] },
  args: z.strictObject(paging),
  result: pageOf(Node),
  view: ({ items }, _args, now) =>
    items.length > 0
      ? nodesCard(items, now)
      : { notes: ['No node has connected yet. `halctl node invite` prints the line that adds one.'] },
});

function nodesCard(nodes: Node[], now: Date): Card {
  const troubledFirst = nodes.toSorted(
    (a, b) => Number(a.status === 'online') - Number(b.status === 'online'),
  );
  return {
    notes: nodes.flatMap(({ name, detail }) =>
      detail ? [{ text: `${name}: ${detail}`, tone: 'attention' }] : [],
    ),
    tables: [
      {
        columns: [
          { title: 'Node' },
          { title: 'Status' },
          { title: 'CPU' },
          { title: 'RAM used', fit: 'optional' },
          { title: 'Disk used', fit: 'optional' },
          { title: 'Version', fit: 'optional' },
          { title: 'Harnesses', fit: 'optional' },
          { title: 'Heard' },
          { title: 'Projects', fit: 'wide' },
        ],
        rows: troubledFirst.map((node) => nodeRow(node, now)),
      },
    ],
  };
}

function nodeRow(
  { name, status, draining, resources, version, harnesses, lastHeartbeatAt, projects }: Node,
  now: Date,
): Cell[] {
  return [
    name,
    { text: draining ? `${status}, draining` : status, tone: STATUS_TONES[status] },
    resources ? `${Math.round(resources.cpuPercent)}%` : UNKNOWN,
    resources ? `${(resources.ramUsedMb / 1024).toFixed(1)} GB` : UNKNOWN,
    resources ? `${Math.round(resources.diskUsedGb)} GB` : UNKNOWN,
    version,
    harnesses.map(describeHarness).join(', '),
    formatAge(lastHeartbeatAt, now),
    projects.join(', ') || UNKNOWN,
  ];
}
