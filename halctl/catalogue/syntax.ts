import type { Interfaces } from '@oclif/core';
import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import type { Command } from '../../protocol/commands/index.js';
import { GLOBAL_FLAGS } from '../flags.js';
import type { CommandExtension } from './extension.js';
import { type Parameter, parametersOf } from '../../protocol/arguments/parameters.js';

export interface OclifSyntax {
  args: Interfaces.ArgInput;
  flags: Interfaces.FlagInput;
  examples: string[];
}

export function toOclifSyntax(command: Command, extension: CommandExtension): OclifSyntax {
  const args: OclifSyntax['args'] = {};
  const flags: OclifSyntax['flags'] = {};

  for (const parameter of parametersOf(command)) {
    if (parameter.positional) args[parameter.name] = toArgument(parameter);
    if (!parameter.positional) flags[parameter.name] = toFlag(parameter);
    else if (!parameter.required && !parameter.multiple)
      flags[parameter.name] = Flags.string({ hidden: true });
  }

  const examples = [...(command.usage?.examples ?? []), ...(extension.examples ?? [])];
  return {
    args,
    flags: { ...flags, ...extension.flags, ...GLOBAL_FLAGS },
    examples: examples.map((line) => `halctl ${line}`),
  };
}

function toArgument({ description, required, multiple, options }: Parameter): Interfaces.ArgInput[string] {
  // Without ignoreStdin, oclif fills a missing positional from piped input.
  const settings = { description, required, options, ignoreStdin: true };
  return multiple ? Args.string({ ...settings, multiple }) : Args.string(settings);
}

function toFlag({ kind, description, required, multiple, options }: Parameter): Interfaces.FlagInput[string] {
  if (kind === 'boolean') return Flags.boolean({ description, required, allowNo: true });

  const settings = { description, required, options, helpValue: kind === 'number' ? '<number>' : undefined };
  return multiple ? Flags.string({ ...settings, multiple, multipleNonGreedy: true }) : Flags.string(settings);
}
