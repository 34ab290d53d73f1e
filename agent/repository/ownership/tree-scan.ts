import {
  differences,
  emptyTree,
  type FileVersion,
  git,
  headCommit,
  ScratchIndex,
  type Skipped,
  type VersionChange,
  versionsIn,
  type Workspace,
} from '../git/index.js';

const SKIPPED = 'skipped ';

/** False for the placeholder version of a skipped file. */
export function isStored(version: FileVersion): boolean {
  return !version?.startsWith(SKIPPED);
}

/** Each stash's subject by commit, newest first. */
async function stashesIn(directory: string): Promise<Map<string, string>> {
  const args = ['--walk-reflogs', '--ignore-missing', '--no-show-signature', '--format=%H %gs', 'refs/stash'];
  const listing = await git(directory, ['log', ...args, '--']);
  return new Map([...listing.matchAll(/^(\w+) (.*)$/gm)].map(([, commit = '', text = '']) => [commit, text]));
}

/** A checkout's files outside the notes, and its stashes, at one moment. */
export class TreeScan {
  private constructor(
    readonly workspace: Workspace,
    readonly head: string | null,
    readonly tree: string,
    readonly skipped: Map<string, Skipped>,
    readonly stashes: Map<string, string>,
    readonly uncommitted: Map<string, VersionChange> = new Map(),
  ) {}

  static async of(workspace: Workspace): Promise<TreeScan> {
    const [head, stashes, { tree, skipped }] = await Promise.all([
      headCommit(workspace.directory),
      stashesIn(workspace.directory),
      ScratchIndex.ofFiles(workspace, async (index) => ({
        tree: await index.treeWithoutNotes(),
        skipped: index.skipped,
      })),
    ]);
    const uncommitted = await new TreeScan(workspace, head, tree, skipped, stashes).diffFrom(head);
    return new TreeScan(workspace, head, tree, skipped, stashes, uncommitted);
  }

  /** How the files differ from a commit's. */
  async diffFrom(commit: string | null): Promise<Map<string, VersionChange>> {
    const { directory } = this.workspace;
    const from = commit ?? (await emptyTree(directory));
    const [found, earlier] = await Promise.all([
      differences(this.workspace, from, this.tree),
      versionsIn(directory, from, [...this.skipped.keys()]),
    ]);
    for (const [path, { why, stamp }] of this.skipped)
      found.set(path, { before: earlier.get(path) ?? null, after: `${SKIPPED}${why} ${stamp}` });
    return found;
  }

  /** Each path's version in HEAD and in the working tree. */
  async versionsOf(paths: string[]): Promise<Map<string, VersionChange>> {
    const clean = paths.filter((path) => !this.uncommitted.has(path));
    const stored = await versionsIn(this.workspace.directory, this.tree, clean);
    return new Map(
      paths.map((path) => {
        const version = stored.get(path) ?? null;
        return [path, this.uncommitted.get(path) ?? { before: version, after: version }];
      }),
    );
  }
}
