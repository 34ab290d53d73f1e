import * as z from 'zod';
import { Alert, Node, pageOf, Run, Session } from '../../records/index.js';
import { defineCommand, paging } from '../definition.js';

/** `runs` and `sessions` are per node. `needingPerson` caps both the alerts and the runs that need a person. */
export const OVERVIEW_LIMITS = { runs: 10, sessions: 5, needingPerson: 50 };

const NodeOverview = Node.extend({
  runs: z
    .array(Run.extend({ session: Session.nullable() }))
    .describe('The oldest of its live runs, each with its current session'),
  runCount: z.number(),
  sessions: z.array(Session).describe('The latest of its open sessions that belong to no run'),
  sessionCount: z.number(),
});
export type NodeOverview = z.infer<typeof NodeOverview>;

const Overview = z.object({
  halted: z.boolean(),
  alerts: z.array(Alert).describe('The oldest, without that of a halt'),
  needingPerson: z.array(Run).describe('The oldest runs that are waiting or paused, unless by a halt'),
  counts: z.object({
    nodes: z.number(),
    offlineNodes: z.number(),
    liveRuns: z.number(),
    queuedRuns: z.number(),
    needingPerson: z.number(),
    alerts: z.number(),
    openSessions: z.number(),
    matchingNodes: z.number(),
  }),
  nodes: pageOf(NodeOverview).describe('Those with live runs first, then those in trouble, then by name'),
});
export type Overview = z.infer<typeof Overview>;

export const overviewCommand = defineCommand({
  name: 'overview',
  summary:
    'Show what needs a person, and a page of nodes with their work. Its size does not grow with the fleet.',
  access: 'viewer',
  route: { method: 'GET', path: '/overview', status: 200 },
  args: z.strictObject({
    search: z.string().optional().describe('Only nodes with this in their name, their status or a project'),
    ...paging,
  }),
  result: Overview,
});

export const projectsCommand = defineCommand({
  name: 'projects',
  summary: 'List the projects that nodes have, by name.',
  access: 'viewer',
  route: { method: 'GET', path: '/projects', status: 200 },
  args: z.strictObject(paging),
  result: pageOf(z.object({ name: z.string(), nodes: z.array(z.string()) })),
});
