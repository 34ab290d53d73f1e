import { execa } from 'execa';
import type { DiffSize } from '../../../protocol/records/work.js';
import { git, splitLines, succeeds } from './git.js';
import { outsideContextFolder, type Workspace } from './workspace.js';

/** Two trees, or commits or refs that stand for them. */
export interface Comparison extends Workspace {
  from: string;
  to: string;
}

/** Uses plumbing, so that no git setting can change the format or run a program. */
function diffTree(comparison: Comparison, format: string[]): string[] {
  const options = ['-r', '--find-renames', '--no-ext-diff', '--no-textconv', ...format];
  return ['diff-tree', ...options, comparison.from, comparison.to, ...outsideContextFolder(comparison)];
}

export async function hasCommit(directory: string, name: string): Promise<boolean> {
  return succeeds(directory, ['cat-file', '-e', `${name}^{commit}`]);
}

/** A binary file counts as a file with no lines. */
export async function sizeOfDiff(comparison: Comparison): Promise<DiffSize> {
  const listing = await git(comparison.directory, diffTree(comparison, ['--numstat']));
  const files = splitLines(listing);
  const sumOf = (column: number): number =>
    files.reduce((sum, line) => sum + (Number(line.split('\t')[column]) || 0), 0);
  return { files: files.length, insertions: sumOf(0), deletions: sumOf(1) };
}

/** The files whose lines a patch leaves out. An attribute can have git take any file for binary. */
export async function shownAsBinary(comparison: Comparison): Promise<string[]> {
  const listing = await git(comparison.directory, diffTree(comparison, ['--numstat', '-z', '--no-renames']));
  return listing.split('\0').flatMap((entry) => (entry.startsWith('-\t-\t') ? entry.slice(4) : []));
}

/** A file that was added has no `before`, and one that was deleted no `after`. */
export interface PathChange {
  before: string | null;
  after: string | null;
}

export async function changesOf(comparison: Comparison): Promise<PathChange[]> {
  const listing = await git(comparison.directory, diffTree(comparison, ['--name-status', '-z']));
  return [...listing.matchAll(/R\d*\0([^\0]+)\0([^\0]+)\0|(\w)\0([^\0]+)\0/g)].map(
    ([, from = null, to = null, status, path = null]) => ({
      before: status === 'A' ? null : (from ?? path),
      after: status === 'D' ? null : (to ?? path),
    }),
  );
}

/** The patch, or its whole lines within `limit` characters. Binary files are only named, as they cannot be masked. */
export async function patchOfDiff(
  comparison: Comparison,
  limit: number,
): Promise<{ text: string; whole: boolean }> {
  const args = ['-c', 'core.quotePath=false', ...diffTree(comparison, ['--patch', '--full-index'])];
  const { stdout, stderr, failed, isMaxBuffer } = await execa('git', args, {
    cwd: comparison.directory,
    stdin: 'ignore',
    maxBuffer: limit,
    stripFinalNewline: false,
    reject: false,
  });
  if (failed && !isMaxBuffer) throw new Error(`git diff-tree: ${stderr}`);
  return { text: stdout.slice(0, stdout.lastIndexOf('\n') + 1), whole: !isMaxBuffer };
}
