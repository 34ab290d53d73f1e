// Commits that go on a branch use the repository's own identity and signing settings.
import { git, HAL_IDENTITY, succeeds, tryGit } from './git.js';

/** Variables that set Hal's identity, or none if git has a user configured. */
export async function identityFor(directory: string): Promise<Record<string, string>> {
  const known = await Promise.all(
    ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].map((name) =>
      succeeds(directory, ['-c', 'user.useConfigOnly=true', 'var', name]),
    ),
  );
  return known.every(Boolean) ? {} : HAL_IDENTITY;
}

/** Commits a tree without a checkout or hooks, for files that have already passed them. */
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
