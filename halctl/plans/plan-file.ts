import { formatKey } from '../../platform/config/problems.js';
import { validate } from '../../platform/config/validate.js';
import type { Input } from '../../protocol/commands/index.js';
import { NewPlan } from '../../protocol/records/plans.js';
import { sentence } from '../../protocol/text.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import { usageError } from '../errors.js';
import { PLAN_HINT, parsePlanFile } from './parse.js';

function isObject(value: unknown): value is Input {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Drops keys with no value, such as a bare `verify:` in YAML. */
function omitEmpty(map: Input): Input {
  return Object.fromEntries(Object.entries(map).filter(([, value]) => value !== null && value !== undefined));
}

/** Accepts a list of tasks, or a map from each id to a task or just its prompt. */
function toTaskList(tasks: unknown): unknown {
  if (Array.isArray(tasks)) return tasks.map((task: unknown) => (isObject(task) ? omitEmpty(task) : task));
  if (!isObject(tasks)) return tasks;
  return Object.entries(tasks).map(([id, task]) => ({
    id,
    ...omitEmpty(isObject(task) ? task : { prompt: task }),
  }));
}

function checkSize(file: string, plan: Input): Input {
  if (Buffer.byteLength(JSON.stringify(plan)) <= MAX_FRAME_BYTES) return plan;
  throw usageError(
    `${file}: the plan is larger than 1 MiB as JSON.`,
    'Split the plan, or put long prompts in files in the project and name those.',
  );
}

/** Reads a plan in JSON or YAML, and throws with all of its problems. `overrides` win over the file. */
export function readPlanFile(file: string, overrides: Input): Input {
  const values = parsePlanFile(file);
  const plan = isObject(values) ? values : { tasks: values };
  const { config, problems } = validate(NewPlan, {
    ...omitEmpty({ ...plan, tasks: toTaskList(plan.tasks) }),
    ...omitEmpty(overrides),
  });
  if (config) return checkSize(file, config);
  throw usageError(
    problems.map(({ path, complaint }) => `${file}: ${formatKey(path)} ${sentence(complaint)}`).join('\n'),
    PLAN_HINT,
  );
}
