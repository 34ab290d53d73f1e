// The catalogue as slash commands, and back.
import type { CommandInteractionOption } from 'discord.js';
import type { Command, Input } from '../../../../protocol/commands/index.js';
import { shorten } from '../../../../protocol/text.js';
import {
  type Parameter,
  parametersOf,
  COMPLETABLE_ARGUMENTS,
} from '../../../../protocol/arguments/parameters.js';

const TYPES = { subcommand: 1, text: 3, boolean: 5, number: 10 } as const;

/** A command that has subcommands cannot be used bare, so `approve` becomes `approve id` beside `approve provision`. */
function pathOf(command: Command, all: Command[]): string[] {
  const hasSubcommands = all.some(({ name }) => name.startsWith(`${command.name} `));
  return hasSubcommands ? [command.name, command.usage?.positionals[0] ?? 'show'] : command.name.split(' ');
}

function optionOf({ key, name, kind, required, multiple, options, description }: Parameter): object {
  return {
    type: TYPES[multiple ? 'text' : kind],
    name,
    description: shorten(description || name, 100),
    required,
    ...(options
      ? { choices: options.map((value) => ({ name: value, value })) }
      : { autocomplete: COMPLETABLE_ARGUMENTS.includes(key) || undefined }),
  };
}

function definitionOf(name: string | undefined, command: Command): object {
  const requiredFirst = parametersOf(command).toSorted((a, b) => Number(b.required) - Number(a.required));
  return { name, description: shorten(command.summary, 100), options: requiredFirst.map(optionOf) };
}

export function slashCommandsOf(commands: Command[]): object[] {
  const paths = commands.map((command) => ({ command, path: pathOf(command, commands) }));
  return [...new Set(paths.map(({ path }) => path[0]))].map((name) => {
    const members = paths.filter(({ path }) => path[0] === name);
    const [only] = members;
    if (only?.path.length === 1) return definitionOf(name, only.command);

    const options = members.map(({ command, path }) => ({
      type: TYPES.subcommand,
      ...definitionOf(path[1], command),
    }));
    return { name, description: shorten(members.map(({ path }) => path[1]).join(', '), 100), options };
  });
}

export interface Invoked {
  command: Command;
  input: Input;
  /** The argument that is being typed. */
  focused: string | undefined;
}

/** Gives undefined for a command that an earlier version registered. */
export function readInvocation(
  name: string,
  given: readonly CommandInteractionOption[],
  commands: Command[],
): Invoked | undefined {
  const subcommand = given.find(({ type }) => Number(type) === TYPES.subcommand);
  const path = subcommand ? `${name} ${subcommand.name}` : name;
  const command = commands.find((candidate) => pathOf(candidate, commands).join(' ') === path);
  if (!command) return undefined;

  const options = subcommand ? (subcommand.options ?? []) : given;
  const filled = parametersOf(command).flatMap(({ key, name: own, multiple }) =>
    options
      .filter((option) => option.name === own)
      .map(({ value, focused }) => ({
        key,
        focused,
        value: multiple ? String(value).trim().split(/\s+/) : value,
      })),
  );
  return {
    command,
    input: Object.fromEntries(filled.map(({ key, value }) => [key, value])),
    focused: filled.find(({ focused }) => focused)?.key,
  };
}
