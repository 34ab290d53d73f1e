import * as z from 'zod';
import { branchName, revision } from '../environment/names.js';
import { harnessName } from '../harnesses.js';
import { pageOf, Run } from '../records/index.js';
import { roleName } from '../roles/role.js';
import {
  type Command,
  defineCommand,
  freeText,
  modelName,
  paging,
  type Route,
  target,
} from './definition.js';
import { runCard, runsTable } from './run-cards.js';

const MAX_TEXT = 100_000;

export const startCommand = defineCommand({
  name: 'start',
  summary: 'Start a run on a project.',
  access: 'operator',
  route: { method: 'POST', path: '/runs', status: 202 },
  usage: {
    positionals: ['project', 'goal'],
    examples: [
      'start app "Add a --json flag" --verify "npm test"',
      'start app "Add billing" --role coordinator',
      'start app "Fix the login" --base origin/main --branch fix-login',
      'start app',
    ],
  },
  args: z.strictObject({
    project: z.string().min(1).describe('The project to work on'),
    goal: freeText(MAX_TEXT)
      .optional()
      .describe("What to do; else the config's goal, else what .context/ describes"),
    verify: freeText(10_000).optional().describe('A shell command that must pass before the run is done'),
    node: z.string().min(1).optional().describe('The node to run on'),
    model: modelName.optional().describe('The model, as provider/model'),
    harness: harnessName.optional().describe('The coding program to work with; `nodes` shows them'),
    role: roleName.optional().describe('The role to work in; `role list` shows them'),
    budgetUsd: z
      .number()
      .positive()
      .max(1e9)
      .optional()
      .describe("The most that the run may spend, in dollars; else the config's"),
    queue: z.boolean().optional().describe("Line up behind the project's live run"),
    worktree: z.boolean().optional().describe('Work in a git worktree and on a branch of its own'),
    inPlace: z
      .boolean()
      .optional()
      .describe("Work in the project's checkout even if a person's uncommitted changes are there"),
    base: revision
      .optional()
      .describe("Where a worktree starts, fetched first if it is the remote's. Implies worktree"),
    branch: branchName.max(200).optional().describe("The worktree's branch. Implies worktree"),
    force: z
      .boolean()
      .optional()
      .describe(
        "Pass the soft gates, and begin from the node's files even if they are behind the latest milestone",
      ),
  }),
  result: Run,
  view: runCard,
});

export const runsCommand = defineCommand({
  name: 'runs',
  summary: 'List runs, newest first.',
  access: 'viewer',
  route: { method: 'GET', path: '/runs', status: 200 },
  usage: { positionals: ['project'], examples: ['runs', 'runs app --limit 5'] },
  args: z.strictObject({ project: z.string().optional().describe('Only runs of this project'), ...paging }),
  result: pageOf(Run),
  view: ({ items }, _args, now) =>
    items.length > 0
      ? { tables: [runsTable(items, now)] }
      : { notes: ['No runs yet. Start one with `halctl start <project> "<goal>"`.'] },
});

export const runCommand = defineCommand({
  name: 'run',
  summary: 'Show one run.',
  access: 'viewer',
  route: { method: 'GET', path: '/runs/{id}', status: 200 },
  args: z.strictObject({ id: z.string().describe('The run id') }),
  result: Run,
  view: runCard,
});

/** A command that an operator gives to one run or its session, and that answers with the run. */
export function defineRunAction<Args extends z.ZodObject>(
  action: Pick<Command<Args>, 'name' | 'summary' | 'usage' | 'args'>,
): Command<Args, Run> {
  const route: Route = { method: 'POST', path: `/sessions/{target}/${action.name}`, status: 202 };
  return { ...action, access: 'operator', route, result: Run, view: runCard };
}

export const resumeCommand = defineRunAction({
  name: 'resume',
  summary: 'Tell a run to go on, and reset its counters.',
  usage: { positionals: ['target'], examples: ['resume app'] },
  args: z.strictObject({
    target,
    confirm: z.boolean().optional().describe('Needed for a session that has been idle for over 48 hours'),
    force: z.boolean().optional().describe('Let a queued run pass its soft gates'),
  }),
});

export const injectCommand = defineRunAction({
  name: 'inject',
  summary: "Send a message to a run's session, and reset its counters.",
  usage: { positionals: ['target', 'message'], examples: ['inject app "Use the existing parser"'] },
  args: z.strictObject({ target, message: freeText(MAX_TEXT).describe('What the model reads, unchanged') }),
});

export const restartCommand = defineRunAction({
  name: 'restart',
  summary: 'Hand a run over to a new session, and reset its counters.',
  usage: {
    positionals: ['target'],
    examples: ['restart app', 'restart app --node build-2', 'restart app --harness claude'],
  },
  args: z.strictObject({
    target,
    node: z
      .string()
      .min(1)
      .optional()
      .describe("Move the run to this node, with its files, through the project's remote"),
    harness: harnessName.optional().describe('Go on with this coding program'),
    model: modelName.optional().describe('Go on with this model, as provider/model'),
    force: z
      .boolean()
      .optional()
      .describe('Move it even if its node is unreachable, without the files that are only there'),
  }),
});

export const killCommand = defineRunAction({
  name: 'kill',
  summary: 'End a run with its jobs, its processes and the runs below it. Its files stay as they are.',
  usage: { positionals: ['target'], examples: ['kill app'] },
  args: z.strictObject({ target }),
});
