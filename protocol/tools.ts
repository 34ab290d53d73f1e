// Hal's tools for sessions, whatever their harness.
import * as z from 'zod';
import { freeText } from './commands/definition.js';
import { HalError } from './errors.js';
import { MEMORY_ENTRY_CHARACTERS } from './records/memory.js';
import { taskGraph, taskId } from './records/plans.js';
import { REPORT_STATUSES } from './turns.js';

export interface Tool<Args = unknown> {
  name: string;
  description: string;
  args: z.ZodType<Args>;
}

/** A tool as a harness offers it to a model. `args` has a JSON Schema for each argument. */
export interface ToolOffer {
  name: string;
  description: string;
  args: Record<string, unknown>;
  required: string[];
}

/** Some models send '', 0 or null for an argument that they mean to omit. */
function optional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return z.preprocess(
    (value) => (value === '' || value === 0 || value === null ? undefined : value),
    schema.optional(),
  );
}

function defineTool<Args>(tool: Tool<Args>): Tool<Args> {
  return tool;
}

export const reportTool = defineTool({
  name: 'hal_report',
  description:
    'Report to your supervisor, then end your turn. done: the whole goal is met and committed, and is now checked. ' +
    'task_done: one part is committed, and a fresh session may take the next. blocked: only a person can help. in_progress: work remains. ' +
    'A later message cancels a report, so report again after it.',
  args: z.object({
    status: z.enum(REPORT_STATUSES),
    summary: freeText(10_000).describe(
      'For the person who reviews it: what you changed, how you tested it, and any caveat or anything left undone. Or what you need',
    ),
  }),
});

export const jobTool = defineTool({
  name: 'hal_job',
  description:
    'Run a shell command that may take over two minutes, such as a large build. It returns at once. ' +
    'End your turn to wait: a message brings its exit status and the end of its output.',
  args: z.object({ command: freeText(10_000) }),
});

export const delegateTool = defineTool({
  name: 'hal_delegate',
  description:
    'Give a task to a specialist in a fresh session, which knows only what you write here. It returns at once, so ' +
    'several can work at the same time. End your turn to wait: you get a message with each result.',
  args: z.strictObject({
    role: z
      .string()
      .min(1)
      .max(200)
      .describe('Such as researcher, validator or builder. An unknown one is answered with the list'),
    task: freeText(20_000).describe('What to do, what to know, and what to give back'),
    to_person: optional(z.boolean()).describe(
      'True hands the specialist to a person to talk with, and ends your turn',
    ),
    node: optional(z.string().max(200)).describe('Another machine that has the project'),
    budget_usd: optional(z.number().nonnegative().max(1e9)).describe('The most that it may spend'),
  }),
});

export const planTool = defineTool({
  name: 'hal_plan',
  description:
    'Have a graph of tasks built, each in its own worktree from your last commit, and merged into one new branch. ' +
    'It returns at once. End your turn to wait: you get one message with all results.',
  args: z.strictObject({
    tasks: taskGraph(
      z.strictObject({
        id: taskId,
        prompt: freeText(5000),
        dependencies: z.array(taskId).default([]).describe('The ids of the tasks that must be merged first'),
        role: optional(z.string().max(200)).describe('By default, builder'),
      }),
      50,
    ),
  }),
});

export const decideTool = defineTool({
  name: 'hal_decide',
  description: 'Decide the permission that you were started for. person: leave it to a person.',
  args: z.strictObject({
    decision: z.enum(['allow', 'deny', 'person']),
    reason: freeText(2000).describe('One or two sentences'),
  }),
});

export const verdictTool = defineTool({
  name: 'hal_verdict',
  description: 'Give your verdict on the change that you were started to review.',
  args: z.strictObject({
    verdict: z.enum(['pass', 'reject']),
    findings: freeText(8000).describe(
      'For reject, all that its author has to repair, and where. For pass, what you checked',
    ),
  }),
});

export const rememberTool = defineTool({
  name: 'hal_remember',
  description:
    'Keep one fact for later runs on this project: a decision with its reason, a trap, or how something works. No secrets.',
  args: z.strictObject({
    text: freeText(MEMORY_ENTRY_CHARACTERS).describe('A few sentences that stand alone'),
  }),
});

export const recallTool = defineTool({
  name: 'hal_recall',
  description: "Search the notes and outcomes of this project's earlier runs.",
  args: z.strictObject({ query: freeText(1000).describe('A few words') }),
});

export const TOOLS: Tool[] = [
  reportTool,
  jobTool,
  delegateTool,
  planTool,
  decideTool,
  verdictTool,
  rememberTool,
  recallTool,
];

export function offerOf({ name, description, args }: Tool): ToolOffer {
  const { properties = {}, required = [] } = z.toJSONSchema(args, {
    io: 'output',
    // These keywords cost tokens, and some providers reject them.
    override: ({ jsonSchema }) => {
      for (const key of ['pattern', 'allOf', 'minLength', 'maxLength', 'default']) delete jsonSchema[key];
    },
  });
  return { name, description, args: properties, required };
}

/** Harnesses do not validate arguments, so this error is what tells the model how to correct them. */
export function argumentsOf<Args>({ name, args }: Tool<Args>, given: unknown): Args {
  const parsed = args.safeParse(given);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) =>
    [path.join('.'), message].filter(Boolean).join(': '),
  );
  throw new HalError(
    'bad_request',
    `${name} did nothing, as its arguments are wrong. ${problems.join('; ')}.`,
  );
}
