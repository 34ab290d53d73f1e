// Tells whether a checkout has another's work, also where that was committed, squashed or built upon since.
import {
  git,
  objectOf,
  outsideNotes,
  parseRaw,
  RAW_FORMAT,
  ScratchIndex,
  type Workspace,
} from '../git/index.js';

const MAX_LISTED = 10;

/** From git's raw listing, each path with the content that it came to have. */
function parseVersions(listing: string): { path: string; version: string }[] {
  return parseRaw(listing).map(([path, { after }]) => ({
    path,
    version: `${after && objectOf(after)} ${path}`,
  }));
}

/**
 * The first few paths outside the notes that `commit` has changed, and that `head` has never had so.
 * `files` is the tree that stands on `head`.
 */
export async function missingWork(
  workspace: Workspace,
  commit: string,
  { head, files }: { head: string | null; files: string },
): Promise<string[]> {
  const { directory } = workspace;
  const shared = head && (await git(directory, ['merge-base', commit, head]).catch(() => null));
  const base = shared ?? (await git(directory, ['mktree']));
  const changesTo = (tree: string): Promise<string> =>
    git(directory, ['diff-tree', ...RAW_FORMAT, base, tree, ...outsideNotes(workspace)]);

  const history =
    head === null
      ? ''
      : await git(directory, ['log', ...RAW_FORMAT, '-m', '--format=', head, `^${commit}`, '--']);
  const had = new Set(parseVersions(history + (await changesTo(files))).map(({ version }) => version));
  const doubtful = parseVersions(await changesTo(commit)).filter(({ version }) => !had.has(version));

  return ScratchIndex.empty(workspace, async (index) => {
    await index.resetTo(files);
    const missing: string[] = [];
    for (const { path } of doubtful) {
      // The change may stand among others in the same file.
      if (!(await index.holdsChange(base, commit, path))) missing.push(path);
      if (missing.length === MAX_LISTED) break;
    }
    return missing;
  });
}
