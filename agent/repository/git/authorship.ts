// Commits that go on a branch are made as the repository's own: with its identity, and signed if it signs.
import { git, HAL_IDENTITY, succeeds, tryGit } from './git.js';

/** Nothing where git knows a user, and else Hal in that place. */
export async function identityFor(directory: string): Promise<Record<string, string>> {
  const known = await Promise.all(
    ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].map((name) =>
      succeeds(directory, ['-c', 'user.useConfigOnly=true', 'var', name]),
    ),
  );
  return known.every(Boolean) ? {} : HAL_IDENTITY;
}

/** For a commit that needs no checkout, as its files have been through the hooks already. */
export async function authorCommit(
  directory: string,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const signs = (await tryGit(directory, ['config', '--type=bool', 'commit.gpgSign'])) === 'true';
  const args = [...parents.flatMap((parent) => ['-p', parent]), '-m', message, tree];
  return git(directory, ['commit-tree', ...(signs ? ['--gpg-sign'] : []), ...args], {
    env: await identityFor(directory),
    timeoutMs: 60_000,
  });
}
