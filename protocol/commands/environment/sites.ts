import * as z from 'zod';
import { AGENT_MD } from '../../environment/names.js';
import {
  AgentMdDiff,
  type SiteResults,
  siteResultsOf,
  DriftItem,
  Provisioned,
} from '../../environment/operations.js';
import { EnvCheck } from '../../environment/report.js';
import { pageOf } from '../../records/index.js';
import { defineCommand, paging } from '../definition.js';
import { checksCard, driftCard, failureNotes, siteLabel, provisionCard, statusCard } from './cards.js';

const project = z.string().min(1).describe('The project');
const siteFilter = {
  node: z.string().min(1).optional().describe('Only this node'),
  project: project.optional().describe('Only this project'),
};
const fixFlags = {
  dryRun: z.boolean().default(false).describe('Only say what would change'),
  force: z.boolean().default(false).describe('Also replace files that a person has edited, and keep copies'),
};

function hasNoFailures<Item>({ failures }: SiteResults<Item>): boolean {
  return failures.length === 0;
}

export const envStatusCommand = defineCommand({
  name: 'env status',
  summary: "Show each environment's latest check.",
  access: 'viewer',
  route: { method: 'GET', path: '/env/status/{node?}', status: 200 },
  usage: { positionals: ['node'], examples: ['env status', 'env status --node build-1'] },
  args: z.strictObject({
    ...siteFilter,
    status: EnvCheck.shape.status.optional().describe('Only those with this status'),
    ...paging,
  }),
  result: pageOf(EnvCheck),
  view: ({ items }, _args, now) => statusCard(items, now),
});

export const envDriftCommand = defineCommand({
  name: 'env drift',
  summary: 'List the files that differed from the manifest at the latest check.',
  access: 'viewer',
  route: { method: 'GET', path: '/env/drift', status: 200 },
  usage: { positionals: ['node'], examples: ['env drift'] },
  args: z.strictObject({ ...siteFilter, ...paging }),
  result: pageOf(DriftItem),
  view: ({ items }) => driftCard(items),
});

export const envCheckCommand = defineCommand({
  name: 'env check',
  summary: 'Check environments now, and change no file. It does not pass if one is `missing`.',
  access: 'operator',
  route: { method: 'POST', path: '/env/check/{node?}', status: 200 },
  usage: { positionals: ['node'], examples: ['env check', 'env check --node build-1 --project app'] },
  args: z.strictObject(siteFilter),
  result: siteResultsOf(EnvCheck),
  view: checksCard,
  passed: (answers) => hasNoFailures(answers) && answers.items.every(({ status }) => status !== 'missing'),
});

export const envProvisionCommand = defineCommand({
  name: 'env provision',
  summary: 'Apply the safe fixes, and ask again for installs that were denied or have failed.',
  access: 'operator',
  route: { method: 'POST', path: '/env/provision/{node?}', status: 200 },
  usage: {
    positionals: ['node'],
    examples: ['env provision --dry-run', 'env provision --project app --force'],
  },
  args: z.strictObject({ ...siteFilter, ...fixFlags }),
  result: siteResultsOf(Provisioned),
  view: (answers, { dryRun }) => provisionCard(answers, dryRun),
  passed: hasNoFailures,
});

export const agentMdShowCommand = defineCommand({
  name: 'agent-md show',
  summary: "Show a project's AGENT.md as its template gives it.",
  access: 'viewer',
  route: { method: 'GET', path: '/agent-md/{project}', status: 200 },
  usage: { positionals: ['project'], examples: ['agent-md show app', 'agent-md show app --node build-1'] },
  args: z.strictObject({ project, node: siteFilter.node.describe("Show this node's file instead") }),
  result: z.object({ project: z.string(), node: z.string().nullable(), content: z.string() }),
  view: ({ content }) => ({ preformatted: content }),
});

export const agentMdDiffCommand = defineCommand({
  name: 'agent-md diff',
  summary: "Show how each node's AGENT.md differs from its template.",
  access: 'viewer',
  route: { method: 'GET', path: '/agent-md/{project}/diff', status: 200 },
  usage: { positionals: ['project'], examples: ['agent-md diff app'] },
  args: z.strictObject({ ...siteFilter, project }),
  result: siteResultsOf(AgentMdDiff),
  view: (answers) => ({
    notes: [
      ...failureNotes(answers),
      ...answers.items.map((item) => {
        const verdict = item.missing ? 'is missing' : item.patch ? 'differs' : 'matches its template';
        return `${siteLabel(item)}: ${AGENT_MD} ${verdict}.`;
      }),
    ],
    preformatted: answers.items
      .flatMap((item) => (item.patch ? `# ${siteLabel(item)}\n${item.patch}` : []))
      .join('\n'),
  }),
  passed: hasNoFailures,
});

export const agentMdSyncCommand = defineCommand({
  name: 'agent-md sync',
  summary: 'Bring AGENT.md up to date. Sessions get it from their next start.',
  access: 'operator',
  route: { method: 'POST', path: '/agent-md/sync', status: 200 },
  usage: { positionals: ['project'], examples: ['agent-md sync', 'agent-md sync --project app --force'] },
  args: z.strictObject({ ...siteFilter, ...fixFlags }),
  result: siteResultsOf(Provisioned),
  view: (answers, { dryRun }) => provisionCard(answers, dryRun, AGENT_MD),
  passed: hasNoFailures,
});
