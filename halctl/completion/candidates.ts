import type { Command } from '@oclif/core';

type CommandInfo = Pick<Command.Loadable, 'id' | 'args' | 'flags'>;

/** Fetches the possible values of a command's argument from the supervisor. */
export type Lookup = (commandName: string, argument: string) => Promise<string[]>;

/** The completions for the last of `words`, which is still being typed. */
export async function completionsFor(
  words: string[],
  commands: CommandInfo[],
  lookup: Lookup,
): Promise<string[]> {
  const prefix = words.at(-1) ?? '';
  const before = words.slice(words[0] === 'help' && words.length > 1 ? 1 : 0, -1);
  const paths = commands.map((command) => ({ command, path: command.id.split(':') }));

  const nextWords = paths.flatMap(({ path }) =>
    before.every((word, index) => word === path[index]) ? (path[before.length] ?? []) : [],
  );
  const [found] = paths
    .filter(({ path }) => path.every((word, index) => word === before[index]))
    .toSorted((a, b) => b.path.length - a.path.length);
  const values = found ? await valuesFor(found.command, before.slice(found.path.length), prefix, lookup) : [];

  return [...new Set([...nextWords, ...values])]
    .filter((word) => word.startsWith(prefix) && !/\p{Cc}/u.test(word))
    .toSorted();
}

async function valuesFor(
  { id, args, flags }: CommandInfo,
  before: string[],
  prefix: string,
  lookup: Lookup,
): Promise<readonly string[]> {
  if (prefix.startsWith('-'))
    return Object.entries(flags).flatMap(([name, { hidden }]) => (hidden ? [] : `--${name}`));

  const valueFlagOf = (
    word: string = '',
  ): { name: string; options?: readonly string[] | undefined } | undefined => {
    const flag = word.startsWith('--') ? flags[word.slice(2)] : undefined;
    return flag?.type === 'option' ? flag : undefined;
  };
  const positionals = before.filter(
    (word, index) => !word.startsWith('-') && !valueFlagOf(before[index - 1]),
  );
  const parameter = valueFlagOf(before.at(-1)) ?? Object.values(args)[positionals.length];
  return parameter ? (parameter.options ?? lookup(id.replaceAll(':', ' '), parameter.name)) : [];
}
