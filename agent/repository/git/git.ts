import { execFile, type ExecFileException } from 'node:child_process';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { timeoutSignal } from '../../../platform/awake-clock.js';
import { fileErrorIn } from '../../../platform/file-errors.js';
import { readTextIfPresent } from '../../../platform/files.js';
import { isDirectory } from '../../../platform/repository.js';

/** For snapshots, and for any commit where git knows no user. */
export const HAL_IDENTITY = {
  GIT_AUTHOR_NAME: 'Hal-o-swarm',
  GIT_AUTHOR_EMAIL: 'hal@localhost',
  GIT_COMMITTER_NAME: 'Hal-o-swarm',
  GIT_COMMITTER_EMAIL: 'hal@localhost',
};

/** A line-ending warning must not fail a snapshot. */
const SETTINGS = ['-c', 'core.safecrlf=false'];
const MOST_OUTPUT_BYTES = 100_000_000;

interface GitOptions {
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  /** Gives the output whole, a character for each byte. */
  isBinary?: boolean;
  timeoutMs?: number;
  okExitCodes?: number[];
}

/** A run starts git over a hundred times, and execa would double the agent's work for each. */
export async function git(
  directory: string,
  args: string[],
  { env = {}, input = '', isBinary = false, timeoutMs, okExitCodes = [] }: GitOptions = {},
): Promise<string> {
  const options = {
    cwd: directory,
    env: { ...process.env, ...env },
    encoding: isBinary ? 'latin1' : 'utf8',
    maxBuffer: MOST_OUTPUT_BYTES,
    signal: timeoutMs === undefined ? undefined : timeoutSignal(timeoutMs),
  } as const;
  const [error, stdout, stderr] = await new Promise<[ExecFileException | null, string, string]>((resolve) => {
    const { stdin } = execFile('git', [...SETTINGS, ...args], options, (...outcome) => resolve(outcome));
    // git may end before it has read its input, and its exit status then says why.
    stdin?.on('error', () => {}).end(input);
  });
  if (!error || okExitCodes.includes(Number(error.code ?? NaN)))
    return isBinary ? stdout : stdout.replace(/\r?\n$/, '');

  const command = args.find((word) => /^[a-z][a-z-]*$/.test(word));
  if (error.name === 'AbortError') throw new Error(`git ${command} took too long`);
  const ending = typeof error.code === 'string' ? error.message : `exit status ${error.code ?? error.signal}`;
  throw Object.assign(
    new Error(`git ${command}: ${stderr.trimEnd() || ending}`),
    fileErrorIn(stderr, directory),
  );
}

/** Returns null if git fails. */
export async function tryGit(directory: string, args: string[]): Promise<string | null> {
  return git(directory, args).catch(() => null);
}

export async function succeeds(directory: string, args: string[]): Promise<boolean> {
  return (await tryGit(directory, args)) !== null;
}

/** A commit counts as its own ancestor. */
export async function isAncestor(directory: string, older: string, newer: string): Promise<boolean> {
  return succeeds(directory, ['merge-base', '--is-ancestor', older, newer]);
}

/** A commit for Hal's own bookkeeping, which is never on a branch. */
export async function commitTree(
  directory: string,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const args = [...parents.flatMap((parent) => ['-p', parent]), '-m', message, tree];
  return git(directory, ['commit-tree', '--no-gpg-sign', ...args], { env: HAL_IDENTITY });
}

/** Splits git's `-z` output. */
export function splitNul(listing: string): string[] {
  return listing.split('\0').filter(Boolean);
}

/** Splits output into its non-empty lines. */
export function splitLines(listing: string): string[] {
  return listing.split('\n').filter(Boolean);
}

/** A line in `format` for each ref that `filters` select. */
export async function listRefs(directory: string, format: string, filters: string[]): Promise<string[]> {
  return splitLines(await git(directory, ['for-each-ref', `--format=${format}`, ...filters]));
}

export async function untrackedPaths(directory: string, args: string[]): Promise<string[]> {
  return splitNul(await git(directory, ['ls-files', '-z', '--others', ...args]));
}

/** The paths that differ between the two trees that `args` name. */
export async function changedPaths(directory: string, args: string[]): Promise<string[]> {
  return splitNul(await git(directory, ['diff-tree', '-r', '-z', '--name-only', ...args]));
}

/** Null if the name stands for no commit. */
export async function resolveCommit(directory: string, name: string): Promise<string | null> {
  return tryGit(directory, ['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`]);
}

export async function emptyTree(directory: string): Promise<string> {
  return git(directory, ['mktree']);
}

/** Null in a repository with no commit yet. */
export async function headCommit(directory: string): Promise<string | null> {
  return resolveCommit(directory, 'HEAD');
}

/** Null on a detached HEAD. */
export async function currentBranch(directory: string): Promise<string | null> {
  return (await tryGit(directory, ['symbolic-ref', '--quiet', 'HEAD']))?.replace('refs/heads/', '') ?? null;
}

/** In any worktree of the repository. */
export async function isCheckedOut(directory: string, branch: string): Promise<boolean> {
  const checkouts = await git(directory, ['worktree', 'list', '--porcelain']);
  return checkouts.split('\n').includes(`branch refs/heads/${branch}`);
}

/** A path in a checkout's own git folder. Only where `.git` is a file, as in a submodule, does that cost a process. */
export async function inGitFolder(directory: string, path = '.'): Promise<string> {
  const usual = join(directory, '.git');
  return join(isDirectory(usual) ? usual : await git(directory, ['rev-parse', '--absolute-git-dir']), path);
}

/** For a path that worktrees share, or that a setting may move, such as `hooks`. */
export async function gitPath(directory: string, path: string): Promise<string> {
  return git(directory, ['rev-parse', '--path-format=absolute', '--git-path', path]);
}

/** The git folder that all worktrees of a repository have in common. */
export async function commonGitFolder(directory: string): Promise<string> {
  return git(directory, ['rev-parse', '--path-format=absolute', '--git-common-dir']);
}

export function excludeRule(path: string): string {
  return `/${path.replace(/[\\*?[]| $/g, '\\$&')}`;
}

/** Adds an untracked path to info/exclude. A tracked one is left alone. */
export async function excludeFromGit(directory: string, path: string): Promise<void> {
  if (!(await isTracked(directory, path))) await excludeUntracked(directory, [path]);
}

export async function isTracked(directory: string, path: string): Promise<boolean> {
  return (await git(directory, ['ls-files', '--', `:(literal)${path}`])) !== '';
}

export async function excludeUntracked(directory: string, paths: string[]): Promise<void> {
  const file = await gitPath(directory, 'info/exclude');
  const text = readTextIfPresent(file) ?? '';
  const rules = text.split(/\r?\n/);
  const isCovered = (rule: string): boolean =>
    rules.some((other) => other === rule || (/^\/.+\/$/.test(other) && rule.startsWith(other)));
  const added = paths.map(excludeRule).filter((rule) => !isCovered(rule));
  if (added.length === 0) return;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `${text === '' || text.endsWith('\n') ? '' : '\n'}${added.join('\n')}\n`);
}
