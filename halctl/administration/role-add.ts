import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import * as Flags from '@oclif/core/flags';
import { expandPath } from '../../platform/paths.js';
import { isPlainPack, readPack } from '../../platform/role-files.js';
import { type Pack, packCard, roleAddCommand, roleUploadCommand } from '../../protocol/commands/index.js';
import type { Extension, Invocation } from '../catalogue/extension.js';
import type { Answer } from '../client/client.js';
import { EXIT } from '../failure.js';

export const roleAddExtension: Extension = {
  flags: { yes: Flags.boolean({ description: 'Install it without asking', char: 'y' }) },
  examples: ['role add ./review --yes'],
  mode: { run: addPack },
};

async function addPack({ input, flags, json, client, terminal }: Invocation): Promise<number> {
  const { ref, ...args } = roleAddCommand.args.parse(input);
  const path = expandPath(args.source, process.cwd());
  const source = existsSync(path) ? path : args.source;
  // The supervisor may be on another machine, which has no such folder.
  const files = ref === undefined && isPlainPack(path) ? readPack(path) : undefined;
  const give = (confirm: string | undefined): Promise<Answer<Pack>> =>
    files
      ? client.call(roleUploadCommand, { ...args, source, files, confirm })
      : client.call(roleAddCommand, { ...args, source, ref, confirm });

  let answer = await give(args.confirm);
  const { installed, name, pin } = answer.result;
  const asks = !flags.yes && !json && process.stdin.isTTY;
  const card = packCard(answer.result, { source, ref });
  if (!json) terminal.printCard(flags.yes || asks ? { ...card, buttons: [] } : card);

  if (!installed && (flags.yes || (asks && (await agrees(`Install ${name}? [y/N] `))))) {
    answer = await give(pin);
    if (!json) terminal.print({ text: `The pack ${name} is installed.`, tone: 'good' });
  }
  if (json) terminal.printJson(answer.raw);
  return answer.result.installed ? EXIT.fine : EXIT.refused;
}

async function agrees(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await lines.question(question).catch(() => '');
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
