import * as z from 'zod';
import { Node } from '../../records/index.js';
import { defineCommand } from '../definition.js';

const node = z.string().min(1).describe("The node's name");

const RunMove = z.object({
  runId: z.string(),
  project: z.string(),
  to: z.string().nullable().describe('Null if it stays'),
  detail: z.string(),
});
export type RunMove = z.infer<typeof RunMove>;

export const nodeDrainCommand = defineCommand({
  name: 'node drain',
  summary:
    'Give a node no new runs or plans, and move its live runs to other nodes. It does not pass if a run or a plan has to stay.',
  access: 'admin',
  fleetWide: true,
  route: { method: 'POST', path: '/nodes/{node}/drain', status: 202 },
  usage: { positionals: ['node'], examples: ['node drain build-1', 'node drain build-1 --undo'] },
  args: z.strictObject({
    node,
    force: z
      .boolean()
      .optional()
      .describe('Move the runs of an unreachable node, without the files that are only there'),
    undo: z.boolean().optional().describe('Let it take runs again'),
  }),
  result: z.object({
    node: Node,
    runs: z.array(RunMove),
    plans: z.array(z.string()).describe('The running plans, which go on there'),
  }),
  view: ({ node: { name, draining }, runs, plans }) => ({
    notes: [
      draining
        ? `${name} takes no new runs, until \`node drain ${name} --undo\`.`
        : `${name} takes runs again.`,
      ...runs.map(({ runId, project, to, detail }) => ({
        text: `${project} (${runId}): ${detail}`,
        tone: to === null ? ('attention' as const) : ('good' as const),
      })),
      ...plans.map((id) => ({
        text: `Plan ${id} goes on there, and still starts its tasks. \`plan cancel ${id}\` ends it.`,
        tone: 'attention' as const,
      })),
    ],
  }),
  passed: ({ runs, plans }) => plans.length === 0 && runs.every(({ to }) => to !== null),
});

export const nodeRemoveCommand = defineCommand({
  name: 'node remove',
  summary:
    'Take a node out of the fleet. It is refused while the node has live runs, or finished work that is nowhere else.',
  access: 'admin',
  fleetWide: true,
  route: { method: 'POST', path: '/nodes/{node}/remove', status: 200 },
  usage: { positionals: ['node'], examples: ['node remove build-1'] },
  args: z.strictObject({
    node,
    force: z.boolean().optional().describe('Kill its runs, and leave its work behind'),
  }),
  result: z.object({ node: z.string(), leftBehind: z.array(z.string()) }),
  view: (removed) => ({
    notes: [
      `${removed.node} is removed. Stop its agent, and revoke its token if it has its own.`,
      ...removed.leftBehind.map((what) => ({ text: `Left behind: ${what}`, tone: 'attention' as const })),
    ],
  }),
});
