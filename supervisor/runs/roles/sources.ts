import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { execa } from 'execa';
import { sha256 } from '../../../platform/hash.js';
import { isDirectory } from '../../../platform/repository.js';
import { isPackFolder, readPack } from '../../../platform/role-files.js';
import { PACK_FETCH_MS } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import type { RoleFile } from '../../../protocol/roles/role.js';
import { oneLine, sentence } from '../../../protocol/text.js';

export interface PinnedFiles {
  pin: string;
  files: RoleFile[];
}

const GIT_ENVIRONMENT = {
  GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file',
  GIT_TERMINAL_PROMPT: '0',
  GIT_LFS_SKIP_SMUDGE: '1',
};

export function pinByDigest(files: RoleFile[]): PinnedFiles {
  const contents = JSON.stringify(files.map(({ name, text }) => [name, text]));
  return { pin: sha256(contents, 40), files };
}

/** Reads a pack from a git URL, or from a folder of the supervisor's machine. */
export async function fetchPack(source: string, ref: string | undefined): Promise<PinnedFiles> {
  if (/^https?:\/\/[^/]*@/i.test(source))
    throw new HalError(
      'bad_request',
      'The URL holds a login, which every viewer would see.',
      "Give the supervisor's user an SSH key or a git credential helper.",
    );
  if (!source.includes(':') && !(isAbsolute(source) && isDirectory(source)))
    throw new HalError(
      'bad_request',
      `${source} is neither a git URL nor a folder.`,
      "halctl sends a folder of its own machine. Else give the whole path of one on the supervisor's.",
    );
  if (ref === undefined && isAbsolute(source) && isPackFolder(source)) return pinByDigest(readPack(source));

  const folder = await mkdtemp(join(tmpdir(), 'hal-pack-'));
  try {
    const pin = await checkOut(folder, source, ref ?? 'HEAD');
    return { pin, files: readPack(folder, { followsLinks: false }) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function checkOut(folder: string, source: string, ref: string): Promise<string> {
  const cancelSignal = AbortSignal.timeout(PACK_FETCH_MS - 5000);
  async function git(...args: string[]): Promise<string> {
    // With no terminal of its own, ssh cannot wait for a password.
    const options = {
      cwd: folder,
      env: GIT_ENVIRONMENT,
      stdin: 'ignore',
      detached: true,
      cancelSignal,
      reject: false,
    } as const;
    const { failed, isCanceled, stdout, stderr, message } = await execa('git', args, options);
    if (!failed) return stdout;
    const why = isCanceled ? 'it took too long' : oneLine(stderr || message || '', 400);
    throw new HalError(
      'bad_request',
      sentence(`git cannot fetch ${ref} of ${source}: ${why}`),
      'Check the URL, and give --ref a branch, a tag or a whole commit id.',
    );
  }

  await git('init', '--quiet', '--template=');
  await git('fetch', '--quiet', '--depth=1', '--no-tags', '--', source, ref);
  await git('-c', 'core.hooksPath=/dev/null', 'checkout', '--quiet', '--detach', 'FETCH_HEAD');
  return git('rev-parse', 'HEAD');
}
