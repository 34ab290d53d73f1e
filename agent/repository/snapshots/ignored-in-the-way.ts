import { join } from 'node:path';
import { changedPaths, statOf, succeeds, tryGit, type Workspace } from '../git/index.js';
import { workTree } from './snapshots.js';

function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

async function isSame(directory: string, tree: string, path: string): Promise<boolean> {
  const own = await tryGit(directory, ['hash-object', '--', path]);
  return own !== null && own === (await tryGit(directory, ['rev-parse', `${tree}:${path}`]));
}

/** The ignored files that lie where `tree` has something else. git would overwrite them, and no snapshot holds them. */
export async function ignoredFilesInTheWay(workspace: Workspace, tree: string): Promise<string[]> {
  const { directory } = workspace;
  const now = await workTree(workspace);
  const added = await changedPaths(directory, ['--diff-filter=A', now, tree]);
  const taken = [
    ...added.filter((path) => statOf(join(directory, path))),
    ...[...new Set(added.flatMap(foldersAbove))].filter(
      (path) => statOf(join(directory, path))?.isDirectory() === false,
    ),
  ];

  const obstacles: string[] = [];
  for (const path of taken) {
    const isSafe =
      (await succeeds(directory, ['cat-file', '-e', `${now}:${path}`])) ||
      (await isSame(directory, tree, path));
    if (!isSafe) obstacles.push(path);
  }
  return obstacles;
}
