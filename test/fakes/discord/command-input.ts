// Turns a typed slash command into interaction data. Input that Discord's app would not send throws.
import { lengthOf } from '../server.js';
import { OptionType, isBranch } from './command-rules.js';

function checkValue(option, value) {
  const fits =
    {
      [OptionType.integer]: Number.isInteger(value),
      [OptionType.number]: Number.isFinite(value),
      [OptionType.boolean]: typeof value === 'boolean',
    }[option.type] ??
    (typeof value === 'string' && value !== '' && lengthOf(value) <= (option.max_length ?? 6000));
  const offered = !option.choices?.length || option.choices.some((choice) => choice.value === value);
  if (
    !fits ||
    !offered ||
    value < (option.min_value ?? -Infinity) ||
    value > (option.max_value ?? Infinity)
  ) {
    throw new Error(`Discord would not send ${JSON.stringify(value)} for option "${option.name}"`);
  }
}

/** Nests the given values under the subcommand path, following the registered definition. */
function buildOptions(definition, path, values, focused) {
  const options = definition.options ?? [];
  if (path.length > 0 || options.some(isBranch)) {
    const branch = options.find((option) => isBranch(option) && option.name === path[0]);
    const known = options
      .filter(isBranch)
      .map(({ name }) => name)
      .join(', ');
    if (!branch) throw new Error(`"${definition.name}" needs one of these subcommands: [${known}]`);
    return [
      { name: branch.name, type: branch.type, options: buildOptions(branch, path.slice(1), values, focused) },
    ];
  }
  const missing = options.find((option) => option.required && !(option.name in values));
  if (missing && !focused) throw new Error(`Option "${missing.name}" is required`);
  return Object.entries(values).map(([name, value]) => {
    const option = options.find((candidate) => candidate.name === name);
    if (!option) throw new Error(`"${definition.name}" has no option "${name}"`);
    if (name === focused && !option.autocomplete) throw new Error(`Option "${name}" has no autocomplete`);
    if (name !== focused) checkValue(option, value);
    return { name, type: option.type, value, focused: name === focused || undefined };
  });
}

export function commandData(commands, line: string, values, focused?: string) {
  const [name, ...path] = line.replace(/^\//, '').split(' ');
  const definition = commands.find((command) => command.name === name);
  if (!definition) throw new Error(`/${name} is not registered`);
  const options = buildOptions(definition, path, values, focused);
  return { id: definition.id, name, type: 1, guild_id: definition.guild_id, options };
}
