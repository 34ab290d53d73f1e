import { copyFile, mkdir, mkdtemp, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { findOnPath } from '../../../platform/files.js';
import { sha256 } from '../../../platform/hash.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import { oneLine, sentence } from '../../../protocol/text.js';

export const PINNED_VERSION = '1.7.0';

const RELEASE_URL = `https://github.com/temporalio/cli/releases/download/v${PINNED_VERSION}`;
const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;
const ARCHIVE = `temporal_cli_${PINNED_VERSION}_${process.platform}_${ARCHITECTURE}.tar.gz`;

const CONDA_PROGRAMS = ['micromamba', 'mamba', 'conda'];
const CONDA_PACKAGE = ['--override-channels', '-c', 'conda-forge', `temporalio-cli=${PINNED_VERSION}`];

const SCRATCH_PREFIX = 'installing-';
const TIMEOUT_MS = 15 * 60_000;
const ABANDONED_AFTER_MS = 24 * 60 * 60_000;

export interface InstallOptions {
  /** Told before each attempt, as one may take minutes. */
  onInstall(message: string): void;
  signal?: AbortSignal;
  /** Where the files of Temporal's release are, if not on GitHub. */
  releaseUrl?: string;
}

interface Source {
  name: string;
  /** Puts the program somewhere in `scratch`, and gives its path. */
  obtain(scratch: string, signal?: AbortSignal): Promise<string>;
}

/** Installs the pinned CLI as the file `target`, from the first source that works. */
export async function installTemporalCli(target: string, options: InstallOptions): Promise<void> {
  const { signal, releaseUrl = RELEASE_URL } = options;
  const conda = CONDA_PROGRAMS.map((name) => findOnPath(name)).find(Boolean);
  const sources = [...(conda ? [condaSource(conda)] : []), releaseSource(releaseUrl)];
  const failures: string[] = [];

  for (const source of sources) {
    signal?.throwIfAborted();
    options.onInstall(
      `Installing the Temporal CLI ${PINNED_VERSION} from ${source.name}. This happens once.`,
    );
    try {
      return await installFrom(source, target, signal);
    } catch (error) {
      signal?.throwIfAborted();
      failures.push(`From ${source.name}: ${sentence(reasonOf(error))}`);
    }
  }

  throw new HalError(
    'temporal_unavailable',
    ['The Temporal CLI was not found, and installing it failed.', ...failures].join('\n'),
    `Unpack \`temporal\` from ${releaseUrl}/${ARCHIVE}, or run \`micromamba create -p DIR ${CONDA_PACKAGE.join(' ')}\` ` +
      'for DIR/bin/temporal. Then put it on PATH, or set TEMPORAL_CLI to its path.',
  );
}

/** Only a whole program that has run is renamed into place, so installs may be cut short, or overlap. */
async function installFrom(source: Source, target: string, signal?: AbortSignal): Promise<void> {
  const scratch = await makeScratch(dirname(target));
  try {
    // The program is static, so a copy needs nothing of the conda prefix around it.
    const draft = join(scratch, 'draft');
    await copyFile(await source.obtain(scratch, signal), draft);
    await makeExecutableAndFlush(draft);

    await run(draft, ['--version'], signal);
    await rename(draft, target);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Also clears away what killed installs have left. */
async function makeScratch(folder: string): Promise<string> {
  await mkdir(folder, { recursive: true });

  for (const name of (await readdir(folder)).filter((entry) => entry.startsWith(SCRATCH_PREFIX))) {
    const found = await stat(join(folder, name)).catch(() => undefined);
    const isAbandoned = found !== undefined && Date.now() - found.mtimeMs > ABANDONED_AFTER_MS;
    if (isAbandoned) await rm(join(folder, name), { recursive: true, force: true });
  }
  return mkdtemp(join(folder, SCRATCH_PREFIX));
}

async function makeExecutableAndFlush(path: string): Promise<void> {
  const file = await open(path);
  try {
    await file.chmod(0o755);
    await file.sync();
  } finally {
    await file.close();
  }
}

function condaSource(program: string): Source {
  return {
    name: `conda-forge with ${basename(program)}`,
    async obtain(scratch, signal) {
      const prefix = join(scratch, 'prefix');
      await run(program, ['create', '--yes', '--quiet', '--prefix', prefix, ...CONDA_PACKAGE], signal);
      return join(prefix, 'bin', 'temporal');
    },
  };
}

function releaseSource(releaseUrl: string): Source {
  return {
    name: releaseUrl,
    async obtain(scratch, signal) {
      const checksums = (await download(`${releaseUrl}/checksums.txt`, signal)).toString();
      const listing = checksums.split('\n').find((line) => line.trimEnd().endsWith(ARCHIVE));
      if (listing === undefined) throw new Error(`the release has no ${ARCHIVE}`);

      const archive = await download(`${releaseUrl}/${ARCHIVE}`, signal);
      const checksum = sha256(archive);
      if (!listing.startsWith(checksum)) throw new Error(`${ARCHIVE} does not match its checksum`);

      await writeFile(join(scratch, ARCHIVE), archive);
      await run('tar', ['-xzf', join(scratch, ARCHIVE), '-C', scratch], signal);
      return join(scratch, 'temporal');
    },
  };
}

async function download(url: string, signal?: AbortSignal): Promise<Buffer> {
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(`${basename(url)} got HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

async function run(program: string, args: string[], signal?: AbortSignal): Promise<void> {
  const result = await execa(program, args, {
    cancelSignal: signal,
    timeout: TIMEOUT_MS,
    stdin: 'ignore',
    reject: false,
  });
  if (result.failed) throw new Error(result.stderr.trim().slice(-300) || result.shortMessage);
}

/** `fetch` says only that it failed, and keeps the reason in `cause`. */
function reasonOf(error: unknown): string {
  const cause = typeof error === 'object' && error !== null && 'cause' in error ? error.cause : undefined;
  return oneLine((cause === undefined ? '' : messageOf(cause)) || messageOf(error), 400);
}
