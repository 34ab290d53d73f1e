import * as z from 'zod';
import { type Cell, type Column, type Tone, withTone } from '../cards.js';
import { shortCommit, UNKNOWN } from '../format.js';
import { Milestone, pageOf } from '../records/index.js';
import { PROJECT_STATES, type ProjectState } from '../temporal/index.js';
import { defineCommand, optionalPaging } from './definition.js';

const Dependency = z.object({
  project: z.string(),
  dependsOn: z.array(z.string()),
  depth: z.number().describe('The longest way down to it from a project that depends on none'),
  state: z.enum(PROJECT_STATES),
  waitsFor: z.array(z.string()).describe('The parents that are not current'),
  detail: z.string().nullable(),
  runId: z.string().nullable().describe('Its live run, or the one that holds it'),
  milestone: Milestone.nullable(),
});
export type Dependency = z.infer<typeof Dependency>;

const TONES: Partial<Record<ProjectState, Tone>> = {
  current: 'good',
  held: 'bad',
  no_node: 'attention',
  idle: 'muted',
};

const COLUMNS: Column[] = [
  ...['Project', 'State', 'Milestone'].map((title) => ({ title })),
  { title: 'Also after', fit: 'wide' },
  { title: 'Detail', fit: 'wide' },
];

/** Draws the graph as a tree: each project goes below its deepest parent, and lists its other parents beside it. */
function treeRows(parent: string | undefined, items: Dependency[], indent: string): Cell[][] {
  const depthOf = (project: string): number => items.find((item) => item.project === project)?.depth ?? -1;
  const treeParentOf = ({ dependsOn }: Dependency): string | undefined =>
    dependsOn
      .filter((name) => depthOf(name) >= 0)
      .toSorted((a, b) => depthOf(a) - depthOf(b))
      .at(-1);
  const children = items.filter((item) => treeParentOf(item) === parent);

  return children.flatMap(({ project, dependsOn, state, milestone, detail }, index) => {
    const isLast = index === children.length - 1;
    const [branch, below] =
      parent === undefined ? ['', ''] : isLast ? ['└─ ', '\u00a0'.repeat(3)] : ['├─ ', '│\u00a0\u00a0'];
    const others = dependsOn.filter((name) => name !== parent);
    const row = [
      indent + branch + project,
      withTone(state, TONES[state]),
      milestone ? shortCommit(milestone.commit) : UNKNOWN,
      others.join(', '),
      detail ?? '',
    ];
    return [row, ...treeRows(project, items, indent + below)];
  });
}

export const depsCommand = defineCommand({
  name: 'deps',
  summary: "Draw the graph of projects, with each one's state and what it waits for.",
  access: 'viewer',
  route: { method: 'GET', path: '/dependencies', status: 200 },
  usage: { positionals: [], examples: ['deps'] },
  args: z.strictObject(optionalPaging),
  result: pageOf(Dependency),
  view: ({ items }) => {
    if (items.length === 0)
      return {
        notes: [
          "No project that you may see depends on another. Say which do under `dependencies` in the supervisor's config.",
        ],
      };
    return { tables: [{ columns: COLUMNS, rows: treeRows(undefined, items, '') }] };
  },
});

export const publishCommand = defineCommand({
  name: 'publish',
  summary: "Push a project's latest milestone now: one whose push failed, or that `publish` did not cover.",
  access: 'operator',
  route: { method: 'POST', path: '/projects/{project}/publish', status: 200 },
  usage: { positionals: ['project'], examples: ['publish app'] },
  args: z.strictObject({ project: z.string().min(1).describe('The project') }),
  result: Milestone,
  view: ({ commit, ref, remote, problem }) => ({
    notes: [
      ...(ref === null ? [] : [`${shortCommit(commit)} is ${ref} at ${remote}.`]),
      ...(problem === null ? [] : [{ text: problem, tone: 'bad' } as const]),
    ],
  }),
  passed: ({ problem }) => problem === null,
});
