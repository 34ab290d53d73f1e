import { parse } from 'yaml';
import { ConfigDocument, readText } from '../../platform/config/document.js';
import { formatKey } from '../../platform/config/problems.js';
import { validate } from '../../platform/config/validate.js';
import { messageOf } from '../../protocol/errors.js';
import { NewPlan } from '../../protocol/plans.js';
import { sentence } from '../../protocol/text.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import type { Input } from '../../protocol/commands/index.js';
import { usageFailure } from '../failure.js';

const HINT = 'Correct the file. docs/plans.md describes it.';

function parseYaml(file: string, text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    throw usageFailure(`${file}: ${messageOf(error).trim()}`, HINT);
  }
}

/** Tasks may also be keyed by their ids. */
function withTaskList(values: unknown): Input {
  const plan: Input = Array.isArray(values) ? { tasks: values } : { ...Object(values) };
  const { tasks } = plan;
  if (typeof tasks !== 'object' || tasks === null || Array.isArray(tasks)) return plan;
  return { ...plan, tasks: Object.entries(tasks).map(([id, task]) => ({ id, ...Object(task) })) };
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
  const text = readText(file);
  const isJson = /^\s*(\{|\/[/*])/.test(text) && !/\.ya?ml$/i.test(file);
  const values = isJson ? ConfigDocument.parse(file, text).soundValues() : parseYaml(file, text);

  const given = Object.entries(overrides).filter(([, value]) => value !== undefined);
  const { config, problems } = validate(NewPlan, { ...withTaskList(values), ...Object.fromEntries(given) });
  if (config) return withinSize(file, config);
  throw usageFailure(
    problems.map(({ path, complaint }) => `${file}: ${formatKey(path)} ${sentence(complaint)}`).join('\n'),
    HINT,
  );
}
