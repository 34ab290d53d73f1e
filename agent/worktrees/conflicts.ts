// Tells which conflicts of a merge a session has left standing.
import * as z from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { git, gitPath, type Workspace, workTree } from '../workspace/index.js';

/** The worktree's latest conflict: git's list of its sides, and the files as git left them. */
const Conflict = z.object({ sides: z.string(), tree: z.string() });

async function conflictFile(directory: string): Promise<string> {
  return gitPath(directory, 'hal-conflict.json');
}

function listOf(listing: string): string[] {
  return listing.split('\0').filter(Boolean);
}

export async function hasHadConflict({ directory }: Workspace): Promise<boolean> {
  return readRecord(await conflictFile(directory), Conflict) !== undefined;
}

/**
 * The paths that are unmerged in the index, and as they were when Hal first saw the conflict. A binary file and one
 * that a side has deleted get no markers, so nothing else shows that they were passed over.
 */
export async function untouchedConflicts(workspace: Workspace): Promise<string[]> {
  const { directory } = workspace;
  const sides = await git(directory, ['ls-files', '--unmerged', '-z']);
  if (sides === '') return [];

  const unmerged = [...new Set(listOf(sides).map((side) => side.slice(side.indexOf('\t') + 1)))];
  const [file, tree] = await Promise.all([conflictFile(directory), workTree(workspace)]);
  const known = readRecord(file, Conflict);
  if (!known || !listOf(sides).every((side) => known.sides.includes(side))) {
    writeRecord(file, { sides, tree });
    return unmerged;
  }

  const changed = listOf(await git(directory, ['diff-tree', '-r', '-z', '--name-only', known.tree, tree]));
  return unmerged.filter((path) => !changed.includes(path));
}

/** The files in which the markers of an earlier conflict with the branch still stand. */
export async function markedConflicts(directory: string, commit: string, branch: string): Promise<string[]> {
  const found = await git(directory, ['grep', '-lz', '-e', `^>>>>>>> ${branch}`, commit]).catch(() => '');
  return listOf(found).map((name) => name.slice(commit.length + 1));
}
