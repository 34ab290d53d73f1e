import * as z from 'zod';
import { modelName, freeText } from '../commands/definition.js';
import { RunState } from './index.js';
import { didYouMean } from '../text.js';
import { describeCycle, findCycle, TASK_STATES } from '../temporal/index.js';

export const MAX_TASKS = 1000;
export const MAX_DEPENDENCIES = 10_000;

/** YAML reads `id: 1` as a number. */
export const taskId = z.preprocess(
  (value) => (typeof value === 'number' ? String(value) : value),
  z.string().regex(/^[^\p{Cc}]{1,64}$/u, 'must be 1 to 64 characters on one line'),
);

/** Settings that a plan gives for all of its tasks, and that a task may override. */
const settings = {
  project: z.string().min(1).optional().describe('The project of a task that names none'),
  verify: freeText(10_000)
    .optional()
    .describe("A shell command that must pass, before and after a task's merge; else the config's"),
  model: modelName.optional().describe('The model, as provider/model'),
};

const NewTask = z.strictObject({
  id: taskId,
  prompt: freeText(100_000),
  dependencies: z.array(taskId).default([]),
  role: z.string().min(1).optional(),
  agentName: z.string().min(1).optional(),
  ...settings,
});
export type NewTask = z.infer<typeof NewTask>;

type GraphEntry = Pick<NewTask, 'id' | 'dependencies'>;

function graphErrors(tasks: GraphEntry[]): string[] {
  const ids = tasks.map(({ id }) => id);
  const known = new Set(ids);
  if (tasks.flatMap(({ dependencies }) => dependencies).length > MAX_DEPENDENCIES)
    return [`must have at most ${MAX_DEPENDENCIES} dependencies in all`];

  const duplicates = [...new Set(ids.filter((id, index) => ids.indexOf(id) !== index))];
  const unknown = tasks.flatMap(({ id, dependencies }) =>
    dependencies.filter((parent) => !known.has(parent)).map((parent) => [id, parent] as const),
  );
  const cycle = findCycle(new Map(tasks.map(({ id, dependencies }) => [id, dependencies])));
  return [
    ...duplicates.map((id) => `must not use the id "${id}" twice`),
    ...unknown
      .slice(0, 10)
      .map(([id, parent]) =>
        `must hold every dependency, and "${id}" depends on "${parent}", which is no task. ${didYouMean(parent, ids) ?? ''}`.trim(),
      ),
    ...(cycle ? [`must not depend on each other in a cycle: ${describeCycle(cycle)}`] : []),
  ];
}

export function taskGraph<Entry extends GraphEntry>(
  task: z.ZodType<Entry>,
  maxTasks: number,
): z.ZodType<Entry[]> {
  return z
    .array(task)
    .min(1, 'must hold at least one task')
    .max(maxTasks, { error: `must be at most ${maxTasks}. Split the plan`, abort: true })
    .superRefine((tasks, context) => graphErrors(tasks).forEach((problem) => context.addIssue(problem)));
}

export const NewPlan = z.strictObject({
  tasks: taskGraph(NewTask, MAX_TASKS).describe(
    'Each is {id, prompt, dependencies?, project?, verify?, model?, role?}',
  ),
  ...settings,
  node: z.string().min(1).optional().describe('The node to run on'),
  rootTaskIds: z.array(taskId).optional().describe('Ignored: every task with no dependencies starts at once'),
});
export type NewPlan = z.infer<typeof NewPlan>;

export const Plan = z.object({
  id: z.string(),
  state: z.enum(['running', 'done', 'failed', 'cancelled']),
  branch: z.string().describe("Holds the merged work, in each project's repository on its node"),
  parentId: z.string().nullable().describe('The run that submitted it with hal_plan'),
  tasks: z.array(
    z.object({
      id: z.string(),
      project: z.string(),
      node: z.string(),
      dependencies: z.array(z.string()),
      state: z.enum(TASK_STATES),
      runId: z.string().nullable(),
      runState: RunState.nullable(),
      reason: z.string().nullable(),
      detail: z.string().nullable().describe("The run's detail, else its summary"),
    }),
  ),
  workflowId: z.string(),
  temporalUrl: z.string().nullable(),
  createdAt: z.string(),
  endedAt: z.string().nullable(),
});
export type Plan = z.infer<typeof Plan>;
export type Task = Plan['tasks'][number];
