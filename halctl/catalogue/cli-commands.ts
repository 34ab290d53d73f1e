import { CATALOGUE } from '../../protocol/commands/index.js';

/** The catalogue commands that have a command-line form, by oclif id: `plan show` is `plan:show`. */
export const CLI_COMMANDS = new Map(
  CATALOGUE.filter(({ usage }) => usage !== undefined).map((command) => [
    command.name.replaceAll(' ', ':'),
    command,
  ]),
);
