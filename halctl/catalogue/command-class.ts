import { Command as OclifCommand } from '@oclif/core';
import {
  backupCommand,
  type Command,
  costCommand,
  emitCommand,
  logsCommand,
  nodeUpgradeCommand,
  planRetryCommand,
  planShowCommand,
  startCommand,
} from '../../protocol/commands/index.js';
import { backupExtension } from '../administration/backup.js';
import { upgradeExtension } from '../administration/upgrade.js';
import { ENVIRONMENT_EXTENSIONS } from '../environment/extensions.js';
import { emitExtension } from '../local/emit.js';
import { waitExtension } from '../plans/wait.js';
import { processTerminal } from '../terminal/terminal.js';
import { costExtension } from './cost.js';
import type { Extension } from './extension.js';
import { logsExtension } from './logs.js';
import { perform } from './perform.js';
import { startExtension } from './start.js';
import { syntaxOf } from './syntax.js';

const EXTENSIONS = new Map<Command, Extension>([
  [logsCommand, logsExtension],
  [backupCommand, backupExtension],
  [nodeUpgradeCommand, upgradeExtension],
  [costCommand, costExtension],
  [emitCommand, emitExtension],
  [startCommand, startExtension],
  waitExtension(planShowCommand),
  waitExtension(planRetryCommand),
  ...ENVIRONMENT_EXTENSIONS,
]);

export function extensionOf(command: Command): Extension {
  return EXTENSIONS.get(command) ?? {};
}

export function commandClass(command: Command): OclifCommand.Class {
  const extension = extensionOf(command);
  const syntax = syntaxOf(command, extension);

  return class extends OclifCommand {
    static override summary = command.summary;
    static override args = syntax.args;
    static override flags = syntax.flags;
    static override examples = syntax.examples;

    async run(): Promise<void> {
      const status = await perform(command, await this.parse(), { extension, terminal: processTerminal() });
      process.exitCode ??= status;
    }
  };
}
