// A clone gets copies of the repository's hooks, so that a run cannot change the person's.
import { existsSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { isInside } from '../../../platform/paths.js';
import {
  commonGitFolder,
  excludeUntracked,
  git,
  gitPath,
  statOf,
  tryGit,
  untrackedPaths,
} from '../git/index.js';

const HOOK_LIMIT_MS = 2 * 60_000;

/** A symlink into the repository is pointed at the clone's file. Any other symlink becomes a copy. */
async function copyFolder(from: string, to: string, source: string, directory: string): Promise<void> {
  const links = readdirSync(from).filter(
    (name) => statOf(join(from, name))?.isSymbolicLink() && !statOf(join(to, name)),
  );
  await cp(realpathSync(from), to, {
    recursive: true,
    force: false,
    dereference: true,
    filter: (path) => existsSync(path),
  });

  for (const name of links.filter((one) => existsSync(join(from, one)))) {
    const target = realpathSync(join(from, name));
    const own = join(directory, relative(source, target));
    if (!isInside(source, target) || !existsSync(own)) continue;
    rmSync(join(to, name), { recursive: true });
    symlinkSync(own, join(to, name));
  }
}

export async function copyHooks(source: string, directory: string): Promise<void> {
  const usual = join(await commonGitFolder(source), 'hooks');
  if (existsSync(usual)) await copyFolder(usual, join(directory, '.git/hooks'), source, directory);

  // Husky and its like point `core.hooksPath` at a folder that git ignores, and so does not check out.
  const path = await tryGit(source, ['config', 'core.hooksPath']);
  const from = await gitPath(source, 'hooks');
  if (path === null || !isInside(source, from) || from === source || !existsSync(from)) return;
  const inner = relative(source, from);
  const isTracked =
    existsSync(join(directory, inner)) &&
    (await tryGit(source, ['check-ignore', '--', `${inner}/pre-commit`])) === null;
  if (inner.startsWith('.git/') || isTracked) return;

  await copyFolder(from, join(directory, inner), source, directory);
  const untracked = await untrackedPaths(directory, ['--exclude-standard', '--', `:(literal)${inner}`]);
  await excludeUntracked(directory, untracked);
}

/** Runs the hook as `git worktree add` would. A failure is ignored, as it may need what `setup` has yet to make. */
export async function runPostCheckout(directory: string, commit: string): Promise<void> {
  const args = [
    'hook',
    'run',
    '--ignore-missing',
    'post-checkout',
    '--',
    '0'.repeat(commit.length),
    commit,
    '1',
  ];
  await git(directory, args, { timeoutMs: HOOK_LIMIT_MS }).catch(() => {});
}
