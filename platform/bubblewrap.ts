// Finds bubblewrap, or installs it for this user, and tries whether the machine lets it work.
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { HalError } from '../protocol/errors.js';
import { oneLine, sentence } from '../protocol/text.js';
import { condaCreateArgs, findConda } from './conda.js';
import { findOnPath, isExecutable } from './files.js';
import { cacheFolder } from './paths.js';

const INSTALL_TIMEOUT_MS = 60_000;
const SANDBOX_FLAGS =
  '--unshare-user --unshare-pid --unshare-net --ro-bind / / --proc /proc --dev /dev'.split(' ');

const INSTALL_HINT = "Install the system's package, as with `sudo apt-get install bubblewrap`, and restart.";
const NAMESPACES_HINT =
  'Allow user namespaces, and restart. On Ubuntu that takes an AppArmor profile for bwrap, and in Docker `--security-opt seccomp=unconfined --security-opt systempaths=unconfined`.';

/** Each puts bin/bwrap below `scratch`, and gives the folder that holds bin/. Neither needs root. */
const SOURCES: Record<string, (scratch: string) => Promise<string>> = {
  async 'conda-forge'(scratch) {
    const prefix = join(scratch, 'prefix');
    await execa(findConda() ?? 'conda', condaCreateArgs(prefix, 'bubblewrap'), {
      timeout: INSTALL_TIMEOUT_MS,
    });
    return prefix;
  },
  async apt(scratch) {
    await execa('apt-get', ['download', 'bubblewrap'], { cwd: scratch, timeout: INSTALL_TIMEOUT_MS });
    await execa('dpkg-deb', ['--extract', ...(await readdir(scratch)), 'package'], { cwd: scratch });
    return join(scratch, 'package/usr');
  },
};

function cachedProgram(): string {
  return join(cacheFolder(), 'bubblewrap/bin/bwrap');
}

function installedProgram(): string | undefined {
  return process.env.HAL_BWRAP ?? findOnPath('bwrap') ?? [cachedProgram()].find(isExecutable);
}

/** The path of a `bwrap` that works with these flags. Throws `no_sandbox`, with the fix. */
export async function findBubblewrap(
  onInstall: (message: string) => void,
  flags: string[] = SANDBOX_FLAGS,
): Promise<string> {
  const program = installedProgram() ?? (await install(cachedProgram(), onInstall));

  const { failed, stderr, shortMessage } = await execa(program, [...flags, '/bin/sh', '-c', ''], {
    reject: false,
  });
  if (!failed) return program;
  const why = oneLine(stderr || (shortMessage ?? ''), 300);
  throw new HalError('no_sandbox', sentence(`bubblewrap does not work here: ${why}`), NAMESPACES_HINT);
}

/** Whether one works, with no install. */
export async function hasBubblewrap(): Promise<boolean> {
  return installedProgram() !== undefined && findBubblewrap(() => {}).then(Boolean, () => false);
}

/** The folder is renamed into place whole, as conda's program needs the libraries beside it. */
async function install(program: string, onInstall: (message: string) => void): Promise<string> {
  for (const [name, obtain] of Object.entries(SOURCES)) {
    onInstall(`Installing bubblewrap from ${name}. This happens once.`);
    await mkdir(cacheFolder(), { recursive: true });
    const scratch = await mkdtemp(join(cacheFolder(), 'installing-'));
    // The next source is tried, unless another program's install has ended first.
    await obtain(scratch)
      .then((prefix) => rename(prefix, dirname(dirname(program))))
      .catch(() => {});
    await rm(scratch, { recursive: true, force: true });
    if (isExecutable(program)) return program;
  }
  throw new HalError('no_sandbox', 'bubblewrap was not found, and installing it failed.', INSTALL_HINT);
}

/** What precedes a command that is to join the network namespace of a process under bubblewrap. */
export function inNetworkOf(pid: number): string[] {
  return ['nsenter', `--target=${pid}`, '--user', '--net', '--preserve-credentials'];
}
