import { join } from 'node:path';
import { git, statOf, succeeds, type Workspace } from '../git/index.js';
import { workTree } from './snapshots.js';

function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

async function isSame(directory: string, tree: string, path: string): Promise<boolean> {
  const questions = [
    ['hash-object', '--', path],
    ['rev-parse', `${tree}:${path}`],
  ];
  const [own, theirs] = await Promise.all(questions.map((args) => git(directory, args).catch(() => null)));
  return own !== null && own === theirs;
}

/** The ignored files that lie where `tree` has something else. git would overwrite them, and no snapshot holds them. */
export async function ignoredFilesInTheWay(workspace: Workspace, tree: string): Promise<string[]> {
  const { directory } = workspace;
  const now = await workTree(workspace);
  const listing = await git(directory, [
    'diff-tree',
    '-r',
    '-z',
    '--name-only',
    '--diff-filter=A',
    now,
    tree,
  ]);
  const added = listing.split('\0').filter(Boolean);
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
