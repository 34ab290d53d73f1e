import type { z } from 'zod';
import type { Command, Input } from '../../protocol/commands/index.js';
import { sentence } from '../../protocol/text.js';
import { usageError } from '../errors.js';
import { coerceArgument, labelOf, parametersOf } from '../../protocol/arguments/parameters.js';

export interface ParsedArgv {
  args: Record<string, unknown>;
  flags: Record<string, unknown>;
}

export function toCommandInput(command: Command, { args, flags }: ParsedArgv): Input {
  const entries = parametersOf(command).flatMap((parameter): [string, unknown][] => {
    const [asPositional, asFlag] = [args[parameter.name], flags[parameter.name]];
    if (asPositional !== undefined && asFlag !== undefined)
      throw usageError(`${labelOf(parameter)} is given twice.`, `Leave out --${parameter.name}.`);
    const value = asPositional ?? asFlag;
    return value === undefined ? [] : [[parameter.key, coerceArgument(value, parameter)]];
  });
  return Object.fromEntries(entries);
}

/** Validates with the same schema as the supervisor, and names each invalid argument as the user typed it. */
export function validateInput(command: Command, input: Input): Input {
  const parsed = command.args.safeParse(input, { error: plainMessage });
  if (parsed.success) return parsed.data;

  const parameters = parametersOf(command);
  const problems = parsed.error.issues.map(({ path: [key], message }) => {
    const parameter = parameters.find((candidate) => candidate.key === key);
    if (!parameter) return sentence(message);
    return sentence(`${labelOf(parameter)}${/^(must|is) /.test(message) ? '' : ':'} ${message}`);
  });
  throw usageError(problems.join('\n'), `See \`halctl ${command.name} --help\`.`);
}

/** Rewords zod's most common messages. A message in the schema takes precedence. */
function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type' && issue.expected === 'number') return 'must be a number';
  if (issue.code === 'invalid_type' && issue.expected === 'int') return 'must be a whole number';
  if (issue.code === 'too_small' && issue.input === '') return 'must not be empty';
  if (issue.code === 'too_small' && issue.origin === 'number') {
    return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
  }
  if (issue.code === 'too_big' && issue.origin === 'number') {
    return `must be ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`;
  }
  return undefined;
}
