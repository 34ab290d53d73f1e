import { formatKey } from '../../platform/config/problems.js';
import { validate } from '../../platform/config/validate.js';
import type { Input } from '../../protocol/commands/index.js';
import { NewPlan } from '../../protocol/records/plans.js';
import { sentence } from '../../protocol/text.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import { usageFailure } from '../failure.js';
import { PLAN_HINT, readValues } from './syntax.js';

function isMap(value: unknown): value is Input {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A key with nothing after it is as good as none. */
function withoutBlanks(map: Input): Input {
  return Object.fromEntries(Object.entries(map).filter(([, value]) => value !== null && value !== undefined));
}

/** Tasks may also be keyed by their ids, and then be just their prompts. */
function taskListOf(tasks: unknown): unknown {
  if (Array.isArray(tasks)) return tasks.map((task: unknown) => (isMap(task) ? withoutBlanks(task) : task));
  if (!isMap(tasks)) return tasks;
  return Object.entries(tasks).map(([id, task]) => ({
    id,
    ...withoutBlanks(isMap(task) ? task : { prompt: task }),
  }));
}

function withinSize(file: string, plan: Input): Input {
  if (Buffer.byteLength(JSON.stringify(plan)) <= MAX_FRAME_BYTES) return plan;
  throw usageFailure(
    `${file}: the plan is larger than 1 MiB as JSON.`,
    'Split the plan, or put long prompts in files in the project and name those.',
  );
}

/** Reads a plan in JSON or YAML, and refuses it with every problem. `overrides` win over the file. */
export function readPlanFile(file: string, overrides: Input): Input {
  const values = readValues(file);
  const plan = isMap(values) ? values : { tasks: values };
  const { config, problems } = validate(NewPlan, {
    ...withoutBlanks({ ...plan, tasks: taskListOf(plan.tasks) }),
    ...withoutBlanks(overrides),
  });
  if (config) return withinSize(file, config);
  throw usageFailure(
    problems.map(({ path, complaint }) => `${file}: ${formatKey(path)} ${sentence(complaint)}`).join('\n'),
    PLAN_HINT,
  );
}
