// Checks whether a checkout contains a commit's changes, even if they were squashed or built upon.
import {
  git,
  objectOf,
  outsideContextFolder,
  parseRaw,
  RAW_FORMAT,
  ScratchIndex,
  type Workspace,
} from '../git/index.js';

const MAX_LISTED = 10;

/** Each path in git's raw listing, with its new content's id. */
function parseVersions(listing: string): { path: string; version: string }[] {
  return parseRaw(listing).map(([path, { after }]) => ({
    path,
    version: `${after && objectOf(after)} ${path}`,
  }));
}

/**
 * The first few paths outside the notes whose changes in `commit` are in neither the history of `head` nor `files`,
 * the tree of its checkout.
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
    git(directory, ['diff-tree', ...RAW_FORMAT, base, tree, ...outsideContextFolder(workspace)]);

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
      // The file may hold this change along with others.
      if (!(await index.holdsChange(base, commit, path))) missing.push(path);
      if (missing.length === MAX_LISTED) break;
    }
    return missing;
  });
}
