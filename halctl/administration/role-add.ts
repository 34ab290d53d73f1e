import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import * as Flags from '@oclif/core/flags';
import { expandPath } from '../../platform/paths.js';
import { isPackFolder, readPack } from '../../platform/role-files.js';
import { type Pack, packCard, roleAddCommand, roleUploadCommand } from '../../protocol/commands/index.js';
import type { CommandExtension, CommandContext } from '../catalogue/extension.js';
import type { ApiResponse } from '../client/client.js';
import { EXIT } from '../errors.js';

export const roleAddExtension: CommandExtension = {
  flags: { yes: Flags.boolean({ description: 'Install it without asking', char: 'y' }) },
  examples: ['role add ./review --yes'],
  override: { run: addPack },
};

async function addPack({ input, flags, json, client, terminal }: CommandContext): Promise<number> {
  const { ref, ...args } = roleAddCommand.args.parse(input);
  const path = expandPath(args.source, process.cwd());
  const source = existsSync(path) ? path : args.source;
  // A local folder is uploaded, because the supervisor may be on another machine.
  const files = ref === undefined && isPackFolder(path) ? readPack(path) : undefined;
  const submit = (confirm: string | undefined): Promise<ApiResponse<Pack>> =>
    files
      ? client.call(roleUploadCommand, { ...args, source, files, confirm })
      : client.call(roleAddCommand, { ...args, source, ref, confirm });

  let response = await submit(args.confirm);
  const { installed, name, pin } = response.result;
  const isInteractive = !flags.yes && !json && process.stdin.isTTY;
  const card = packCard(response.result, { source, ref });
  if (!json) terminal.printCard(flags.yes || isInteractive ? { ...card, buttons: [] } : card);

  if (!installed && (flags.yes || (isInteractive && (await askYesNo(`Install ${name}? [y/N] `))))) {
    response = await submit(pin);
    if (!json) terminal.print({ text: `The pack ${name} is installed.`, tone: 'good' });
  }
  if (json) terminal.printJson(response.raw);
  return response.result.installed ? EXIT.ok : EXIT.failed;
}

async function askYesNo(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const reply = await lines.question(question).catch(() => '');
  lines.close();
  return /^y(es)?$/i.test(reply.trim());
}
