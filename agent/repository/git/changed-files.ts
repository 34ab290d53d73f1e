// Finds the files that differ from an index, and keeps what git is asked to store within bounds.
import { constants, lstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../../platform/attempt.js';
import { canAccess } from '../../../platform/files.js';
import { sha256 } from '../../../platform/hash.js';
import { git, splitNul } from './git.js';

const MAX_FILE_MB = 10;
const MAX_TOTAL_MB = 200;
const MAX_FILES = 20_000;
const MB = 1024 * 1024;

export const STATUS = ['status', '--porcelain=v2', '-z', '--no-renames', '--ignore-submodules=none'];

/** Skipped when untracked, even if the repository does not ignore them. */
const GENERATED_FILES =
  /(^|\/)(node_modules|__pycache__|\.venv|\.(pytest|mypy|ruff)_cache|\.DS_Store)(\/|$)|\.pyc$|(^|\/)\.[^/]+\.sw[op]$/;

/** A node_modules inside test fixtures is real content. */
const FIXTURE = /(^|\/)(_*fixtures?_*|testdata)\/(.+\/)?node_modules\//;

export const SKIP_REASONS = {
  large: `over ${MAX_FILE_MB} MB`,
  excess: `past ${MAX_TOTAL_MB} MB or ${MAX_FILES.toLocaleString('en')} files in all`,
  unreadable: 'unreadable',
  name: 'a name that is not UTF-8',
  repository: 'a git repository of its own',
  submodule: 'a submodule with uncommitted changes',
};

/** A changed file that git was not asked to store. Its `stamp` changes when the file does. */
export interface Skipped {
  why: keyof typeof SKIP_REASONS;
  stamp: string;
}

export interface ChangedFiles {
  present: string[];
  deleted: string[];
  skipped: Map<string, Skipped>;
}

export function statOf(file: string): Stats | undefined {
  return attempt(() => lstatSync(file));
}

export function stampOf(stats: Stats | undefined): string {
  return `${stats?.size}-${stats?.mtimeMs}`;
}

interface Entry {
  path: string;
  /** git's letter for how the file differs from the index, or `?`. */
  state: string;
  /** git's four letters, which begin with S for a submodule. */
  submodule: string;
}

function entriesOf(status: string): Entry[] {
  return splitNul(status).flatMap((line) => {
    const fields = line.split(' ');
    const [kind, states = '', submodule = ''] = fields;
    if (kind === '?') return { path: line.slice(2), state: '?', submodule: '' };
    if (kind === 'u') return { path: fields.slice(10).join(' '), state: 'U', submodule };
    return kind === '1' ? { path: fields.slice(8).join(' '), state: states.slice(1), submodule } : [];
  });
}

async function stampOfSubmodule(directory: string): Promise<string> {
  const entries = entriesOf(
    await git(directory, ['--no-optional-locks', ...STATUS, '--untracked-files=all']),
  );
  const stamps = entries.map(({ path }) => `${path} ${stampOf(statOf(join(directory, path)))}`);
  return sha256(stamps.join('\0'));
}

/** Parses the output of `STATUS` with `--untracked-files=all`. */
export async function changedFilesIn(directory: string, status: string): Promise<ChangedFiles> {
  const changed: ChangedFiles = { present: [], deleted: [], skipped: new Map() };
  const files: { path: string; stats: Stats }[] = [];

  for (const { path, state, submodule } of entriesOf(status)) {
    if (state === '.' || (state === '?' && GENERATED_FILES.test(path.replace(FIXTURE, '/')))) continue;
    const file = join(directory, path);
    const stats = statOf(file);
    if (!stats && path.includes('\uFFFD')) changed.skipped.set(path, { why: 'name', stamp: '' });
    else if (state === 'D' || !stats) changed.deleted.push(path);
    else if (path.endsWith('/')) changed.skipped.set(path.slice(0, -1), { why: 'repository', stamp: '' });
    else if (stats.isFile() && !canAccess(file, constants.R_OK))
      changed.skipped.set(path, { why: 'unreadable', stamp: stampOf(stats) });
    else if (stats.size > MAX_FILE_MB * MB)
      changed.skipped.set(path, { why: 'large', stamp: stampOf(stats) });
    else files.push({ path, stats });

    if (/^S.(M|.U)/.test(submodule))
      changed.skipped.set(path, { why: 'submodule', stamp: await stampOfSubmodule(file) });
  }

  let remainingBytes = MAX_TOTAL_MB * MB;
  for (const { path, stats } of files.toSorted((a, b) => a.stats.size - b.stats.size)) {
    remainingBytes -= stats.size;
    if (remainingBytes >= 0 && changed.present.length < MAX_FILES) changed.present.push(path);
    else changed.skipped.set(path, { why: 'excess', stamp: stampOf(stats) });
  }
  return changed;
}

export function describeSkipped(skipped: Map<string, Skipped>): string[] {
  return [...skipped].map(([path, { why }]) => `${path} (${SKIP_REASONS[why]})`);
}
