// Resolves and validates the base and the branch name that a person gives for a worktree.
import { HalError } from '../../../protocol/errors.js';
import { didYouMean } from '../../../protocol/text.js';
import { git, listRefs, resolveCommit, splitLines, succeeds } from '../git/index.js';
import { gitErrorText, NETWORK_OPTIONS } from '../remotes/index.js';

async function unknownBase(directory: string, base: string): Promise<HalError> {
  const known = await listRefs(directory, '%(refname:short)', ['refs/heads', 'refs/remotes', 'refs/tags']);
  return new HalError(
    'unknown_base',
    `${directory} has no branch, tag or commit "${base}".`,
    didYouMean(base, known),
  );
}

/** False if the remote has no such branch. */
async function fetchBranch(directory: string, remote: string, branch: string): Promise<boolean> {
  const refspec = `+refs/heads/${branch}:refs/remotes/${remote}/${branch}`;
  try {
    await git(
      directory,
      ['fetch', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--', remote, refspec],
      NETWORK_OPTIONS,
    );
    return true;
  } catch (error) {
    if (/couldn't find remote ref|invalid refspec/.test(gitErrorText(error))) return false;
    throw new HalError(
      'checkout_failed',
      `${remote}/${branch} cannot be fetched: ${gitErrorText(error)}`,
      'Mend that, then `halctl resume`.',
    );
  }
}

/** A remote's branch is fetched first. So is a name that only `origin` may have, as `git switch` would take it. */
export async function resolveBase(directory: string, base: string): Promise<string> {
  const remotes = splitLines(await git(directory, ['remote']));
  const name = base.replace(/^(refs\/)?remotes\//, '');
  const remote = remotes.find((candidate) => name.startsWith(`${candidate}/`));
  const isLocalBranch = (await resolveCommit(directory, `refs/heads/${base}`)) !== null;
  if (remote && !isLocalBranch)
    await fetchBranch(directory, remote, name.slice(remote.length + 1).replace(/[~^@].*/, ''));

  const commit = await resolveCommit(directory, base);
  if (commit !== null) return commit;
  const isOrigins =
    !remote &&
    remotes.includes('origin') &&
    (await fetchBranch(directory, 'origin', base).catch(() => false));
  const fetched = isOrigins ? await resolveCommit(directory, `refs/remotes/origin/${base}`) : null;
  if (fetched === null) throw await unknownBase(directory, base);
  return fetched;
}

/** git can have no branch `a/b` beside a branch `a`. One that a remote has would be refused at the push. */
export async function requireFreeBranch(directory: string, branch: string): Promise<void> {
  if (branch === '@' || !(await succeeds(directory, ['check-ref-format', '--branch', branch])))
    throw new HalError(
      'bad_request',
      `"${branch}" cannot be the name of a branch.`,
      'Choose one such as fix/login.',
    );

  const refs = await listRefs(directory, '%(refname)', ['refs/heads', 'refs/remotes']);
  const conflicting = refs.find((ref) => {
    const other = ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, '');
    return other === branch || other.startsWith(`${branch}/`) || branch.startsWith(`${other}/`);
  });
  if (conflicting)
    throw new HalError(
      'branch_taken',
      `The name ${branch} is taken: ${directory} has the branch ${conflicting.replace(/^refs\/\w+\//, '')}.`,
    );
}
