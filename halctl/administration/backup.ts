import { createWriteStream, renameSync, rmSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import * as Flags from '@oclif/core/flags';
import { sha256OfFile } from '../../platform/files.js';
import { expandPath } from '../../platform/paths.js';
import { API_PREFIX, type Backup, backupCommand } from '../../protocol/commands/index.js';
import { HalError, messageOf } from '../../protocol/errors.js';
import { backupDownload } from '../../protocol/http/downloads.js';
import type { CommandExtension, CommandContext } from '../catalogue/extension.js';
import type { Client } from '../client/client.js';
import { buildRequest } from '../client/request.js';
import { EXIT, usageError } from '../errors.js';
import { isDirectory } from '../../platform/repository.js';

export const backupExtension: CommandExtension = {
  flags: {
    out: Flags.string({
      description: 'Fetch it into this folder, or into this file if it has an extension',
      helpValue: '<path>',
      char: 'o',
    }),
  },
  examples: ['backup --out /mnt/backups'],
  override: { flag: 'out', run: fetchBackup },
};

async function fetchBackup({ input, flags, json, client, terminal }: CommandContext): Promise<number> {
  const out = expandPath(String(flags.out), process.cwd());
  // A path with no extension is a folder. Otherwise a missing folder would become a file that each backup overwrites.
  const isFolder = isDirectory(out) || extname(out) === '' || String(flags.out).endsWith('/');
  const folder = isFolder ? out : dirname(out);
  if (!isDirectory(folder)) throw usageError(`There is no folder ${folder}.`, 'Make it, or correct --out.');

  const { result, raw } = await client.call(backupCommand, input);
  const file = isFolder ? join(out, basename(result.name)) : out;
  await download(client, result, file);

  if (json) terminal.printJson({ ...Object(raw), file });
  else terminal.print({ text: `The backup is in ${file}. Its checksum is right.`, tone: 'good' });
  return EXIT.ok;
}

/** Downloads to a temporary file, so that only a complete backup can replace an earlier one of the same name. */
async function download(client: Client, { name, sha256, path }: Backup, file: string): Promise<void> {
  const route = { method: 'GET', path: backupDownload.path.slice(API_PREFIX.length) } as const;
  const body = await client.openStream(buildRequest(route, { name }), backupDownload.contentType);
  const partFile = `${file}.part`;
  try {
    await pipeline(body, createWriteStream(partFile, { mode: 0o600, flush: true }));
    if ((await sha256OfFile(partFile)) !== sha256) throw new Error('its checksum is wrong');
    renameSync(partFile, file);
  } catch (error) {
    throw new HalError(
      'bad_backup',
      `The backup did not arrive in ${file}: ${messageOf(error)}.`,
      `Try again. The supervisor has it as ${path}.`,
    );
  } finally {
    rmSync(partFile, { force: true });
  }
}
