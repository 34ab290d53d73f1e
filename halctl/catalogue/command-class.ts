import { Command as OclifCommand } from '@oclif/core';
import type { Command } from '../../protocol/commands/index.js';
import { processTerminal } from '../terminal/terminal.js';
import { extensionOf } from './extensions.js';
import { syntaxOf } from './syntax.js';
import { runTyped } from './typed.js';

/** For oclif's help, and for completion. */
export function commandClass(command: Command): OclifCommand.Class {
  const syntax = syntaxOf(command, extensionOf(command));

  return class extends OclifCommand {
    static override summary = command.summary;
    static override args = syntax.args;
    static override flags = syntax.flags;
    static override examples = syntax.examples;

    async run(): Promise<void> {
      process.exitCode ??= await runTyped(command, this.argv, processTerminal());
    }
  };
}
