import { excludeUntracked, git, isWithin, splitNul } from '../workspace/index.js';

/** Up to this many are named one by one, so that a file which a session adds beside them is not hidden too. */
const MOST_NAMED = 500;

/** Hides what `setup` has made from git, so that not even a session's `git add --all` takes it in. */
export async function excludeNewFiles(directory: string, earlier: string[]): Promise<void> {
  const list = async (...flags: string[]): Promise<string[]> =>
    splitNul(await git(directory, ['ls-files', '-z', '--others', '--exclude-standard', ...flags]))
      .map((path) => path.replace(/\/$/, ''))
      .filter((path) => !earlier.some((known) => isWithin(known, path)));

  const files = await list();
  await excludeUntracked(
    directory,
    files.length > MOST_NAMED ? await list('--directory', '--no-empty-directory') : files,
  );
}
