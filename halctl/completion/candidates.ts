import type { Command } from '@oclif/core';

type Known = Pick<Command.Loadable, 'id' | 'args' | 'flags'>;

/** Gives the values that the supervisor knows for an argument of a command. */
export type Lookup = (commandName: string, argument: string) => Promise<string[]>;

/** What may stand in place of the last word, which is the one that is being typed. */
export async function candidatesFor(words: string[], commands: Known[], lookup: Lookup): Promise<string[]> {
  const typed = words.at(-1) ?? '';
  const before = words.slice(words[0] === 'help' && words.length > 1 ? 1 : 0, -1);
  const paths = commands.map((command) => ({ command, path: command.id.split(':') }));

  const nextWords = paths.flatMap(({ path }) =>
    before.every((word, index) => word === path[index]) ? (path[before.length] ?? []) : [],
  );
  const [found] = paths
    .filter(({ path }) => path.every((word, index) => word === before[index]))
    .toSorted((a, b) => b.path.length - a.path.length);
  const values = found ? await valuesFor(found.command, before.slice(found.path.length), typed, lookup) : [];

  return [...new Set([...nextWords, ...values])]
    .filter((word) => word.startsWith(typed) && !/\p{Cc}/u.test(word))
    .toSorted();
}

async function valuesFor(
  { id, args, flags }: Known,
  before: string[],
  typed: string,
  lookup: Lookup,
): Promise<readonly string[]> {
  if (typed.startsWith('-'))
    return Object.entries(flags).flatMap(([name, { hidden }]) => (hidden ? [] : `--${name}`));

  const optionNamed = (
    word: string = '',
  ): { name: string; options?: readonly string[] | undefined } | undefined => {
    const flag = word.startsWith('--') ? flags[word.slice(2)] : undefined;
    return flag?.type === 'option' ? flag : undefined;
  };
  const positionals = before.filter(
    (word, index) => !word.startsWith('-') && !optionNamed(before[index - 1]),
  );
  const parameter = optionNamed(before.at(-1)) ?? Object.values(args)[positionals.length];
  return parameter ? (parameter.options ?? lookup(id.replaceAll(':', ' '), parameter.name)) : [];
}
