// Copies the refs of runs and plans between a worktree and its project's repository.
import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { isDirectory } from '../../../platform/repository.js';
import { HalError } from '../../../protocol/errors.js';
import {
  commonGitFolder,
  git,
  hasCommit,
  headCommit,
  isAncestor,
  isCheckedOut,
  resolveCommit,
} from '../git/index.js';
import { readPersonalCommits, recordPersonalCommits } from '../remotes/index.js';
import { readCloneSource, writeCloneSource } from './clone-source.js';
import { isCloned, submodulesOf } from './clone.js';

const FETCH = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-prune',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
  '--no-auto-gc',
];

async function fetchLocal(into: string, from: string, refspecs: string[]): Promise<void> {
  await git(into, ['-c', 'protocol.file.allow=always', ...FETCH, '--', from, ...refspecs]);
}

async function exportLargeFiles(directory: string, source: string): Promise<void> {
  const objects = join(directory, '.git/lfs/objects');
  if (!existsSync(objects)) return;
  const filter = (from: string, to: string): boolean => isDirectory(from) || !existsSync(to);
  await cp(objects, join(await commonGitFolder(source), 'lfs/objects'), { recursive: true, filter });
}

/** A branch that the person has deleted since may have lost its commits to `git gc`, and git then refuses to fetch. */
export async function dropBrokenRefs(directory: string): Promise<void> {
  const input = await git(directory, ['for-each-ref', '--format=%(objectname) %(refname)']);
  const checked = await git(directory, ['cat-file', '--batch-check=%(rest)'], { input });
  const missing = new Set(checked.match(/^\w+(?= missing$)/gm));
  const refs = input.split('\n').map((line) => line.split(' '));
  const deletions = refs.flatMap(([commit = '', ref]) => (missing.has(commit) ? `delete ${ref}\n` : []));
  if (deletions.length > 0)
    await git(directory, ['update-ref', '--no-deref', '--stdin'], { input: deletions.join('') });
}

/** A commit that was made in a submodule goes to the project's own copy of that, under a ref that keeps it. */
async function exportSubmodules(directory: string): Promise<void> {
  for (const path of (await submodulesOf(directory)).keys()) {
    const folder = join(directory, path);
    const [source, head] = isCloned(folder)
      ? [readCloneSource(folder)?.source, await headCommit(folder)]
      : [];
    if (!source || !head) continue;
    if (!(await hasCommit(source, head)))
      await fetchLocal(source, folder, [`HEAD:refs/hal/submodules/${head}`]);
    await exportSubmodules(folder);
  }
}

/** Copies a worktree's snapshots and commits to the project's repository. Does nothing for other directories. */
export async function exportWork(directory: string): Promise<void> {
  const link = readCloneSource(directory);
  if (!link?.branch) return;
  const { source, branch, exported } = link;
  const ref = `refs/heads/${branch}`;
  const [tip, there] = await Promise.all([resolveCommit(directory, ref), resolveCommit(source, ref)]);

  await fetchLocal(source, directory, ['+refs/hal/runs/*:refs/hal/runs/*', ...(tip === null ? [] : [ref])]);
  await recordPersonalCommits(source, await readPersonalCommits(directory));
  await Promise.all([exportLargeFiles(directory, source), exportSubmodules(directory)]);
  if (tip === null || tip === there || (tip === exported && there !== null)) return;

  if (await isCheckedOut(source, branch))
    throw new HalError(
      'checkout_failed',
      `${branch} is checked out in ${source}, so the run's commits would change it under somebody's hands.`,
      'Switch that checkout to another branch, then `halctl resume`.',
    );
  if (there !== null && there !== exported && !(await isAncestor(directory, there, tip)))
    throw new HalError(
      'checkout_failed',
      `${branch} has commits in ${source} that the run lacks.`,
      `Run \`git merge ${there}\` in ${directory}, then \`halctl resume\`.`,
    );
  await git(source, ['update-ref', '-m', 'hal: the run has committed', ref, tip, there ?? '']);
  writeCloneSource(directory, { ...link, exported: tip });
}

/** Brings a worktree up to date with some branches of plans or of other runs. */
export async function importBranches(directory: string, pattern: string): Promise<void> {
  const link = readCloneSource(directory);
  if (!link?.branch) return;
  await dropBrokenRefs(directory);
  await fetchLocal(directory, link.source, [
    `+refs/heads/${pattern}:refs/heads/${pattern}`,
    `^refs/heads/${link.branch}`,
  ]);
}

/** The repository that has the branches of plans and runs. */
export function repositoryOf(directory: string): string {
  return readCloneSource(directory)?.source ?? directory;
}
