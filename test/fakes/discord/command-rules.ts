// Discord's documented limits on application commands and their choices.
import { lengthOf } from '../server.js';
import { Form } from './errors.js';

export const OptionType = { subcommand: 1, group: 2, string: 3, integer: 4, boolean: 5, user: 6, number: 10 };
const CHAT_INPUT = 1;
const NAME_PATTERN = /^[-_'\p{L}\p{N}\p{sc=Deva}\p{sc=Thai}]{1,32}$/u;

function checkNameAndDescription(form, path, { name, description }) {
  if (typeof name !== 'string' || !NAME_PATTERN.test(name) || name !== name.toLowerCase()) {
    form.add(`${path}.name`, 'APPLICATION_COMMAND_INVALID_NAME', 'Command name is invalid');
  }
  form.required(`${path}.description`, description, 100);
}

export const isBranch = (option) => option.type === OptionType.subcommand || option.type === OptionType.group;

function checkOptions(form, path, options = [], parentType) {
  form.atMost(path, options, 25);
  const names = new Set();
  let sawOptional = false;
  options.forEach((option, index) => {
    const here = `${path}.${index}`;
    checkNameAndDescription(form, here, option);
    if (names.has(option.name)) {
      form.add(
        here,
        'APPLICATION_COMMAND_OPTIONS_NAME_ALREADY_EXISTS',
        `Option name ${option.name} is already used`,
      );
    }
    names.add(option.name);

    const misplaced =
      !(option.type >= 1 && option.type <= 11) ||
      (!isBranch(option) && options.some(isBranch)) ||
      (parentType === OptionType.subcommand && isBranch(option)) ||
      (parentType === OptionType.group && option.type !== OptionType.subcommand);
    if (misplaced)
      form.add(here, 'APPLICATION_COMMAND_OPTIONS_TYPE_INVALID', 'This option type is not allowed here');

    if (option.required && sawOptional) {
      const message = 'Required options must be placed before non-required options';
      form.add(here, 'APPLICATION_COMMAND_OPTIONS_REQUIRED_INVALID', message);
    }
    sawOptional ||= !option.required;

    form.atMost(`${here}.choices`, option.choices, 25);
    option.choices?.forEach((choice, at) => {
      form.required(`${here}.choices.${at}.name`, choice.name, 100);
      form.atMost(`${here}.choices.${at}.value`, choice.value, 100);
    });
    if (option.autocomplete && option.choices?.length) {
      form.add(
        here,
        'APPLICATION_COMMAND_OPTION_AUTOCOMPLETE_INVALID',
        'Autocomplete cannot be used with choices',
      );
    }
    if (isBranch(option)) checkOptions(form, `${here}.options`, option.options, option.type);
  });
}

function commandSize({ name, description, value, options = [], choices = [] }) {
  const own = lengthOf(name) + lengthOf(description) + lengthOf(value);
  return [...(options ?? []), ...(choices ?? [])].reduce((sum, child) => sum + commandSize(child), own);
}

/** Checks a bulk overwrite (an array) or a single command. */
export function checkCommands(input) {
  const form = new Form();
  const commands = Array.isArray(input) ? input : [input];
  form.atMost('', commands, 100);
  const names = new Set();
  commands.forEach((command, index) => {
    const path = Array.isArray(input) ? String(index) : '';
    if ((command.type ?? CHAT_INPUT) !== CHAT_INPUT) return form.required(`${path}.name`, command.name, 32);
    checkNameAndDescription(form, path, command);
    if (names.has(command.name)) {
      form.add(path, 'APPLICATION_COMMANDS_DUPLICATE_NAME', 'Application command names must be unique');
    }
    names.add(command.name);
    if (commandSize(command) > 8000) {
      form.add(path, 'APPLICATION_COMMAND_TOO_LARGE', 'Command exceeds maximum size (8000)');
    }
    return checkOptions(form, `${path}.options`, command.options ?? []);
  });
  form.finish();
}

export function checkChoices(choices = []) {
  const form = new Form();
  form.atMost('data.choices', choices, 25);
  choices.forEach((choice, index) => form.required(`data.choices.${index}.name`, choice.name, 100));
  form.finish();
}
