import { Command as OclifCommand } from '@oclif/core';
import type { Command } from '../../protocol/commands/index.js';
import { processTerminal } from '../terminal/terminal.js';
import { extensionOf } from './extensions.js';
import { toOclifSyntax } from './syntax.js';
import { parseAndExecute } from './execute.js';

/** Wraps a catalogue command in an oclif class, which oclif's help and shell completion need. */
export function toOclifCommand(command: Command): OclifCommand.Class {
  const syntax = toOclifSyntax(command, extensionOf(command));

  return class extends OclifCommand {
    static override summary = command.summary;
    static override args = syntax.args;
    static override flags = syntax.flags;
    static override examples = syntax.examples;

    async run(): Promise<void> {
      process.exitCode ??= await parseAndExecute(command, this.argv, processTerminal());
    }
  };
}
