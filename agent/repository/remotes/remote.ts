import { HalError, messageOf } from '../../../protocol/errors.js';
import { shortCommit } from '../../../protocol/format.js';
import { DEFAULT_REMOTE, type Source } from '../../../protocol/requests/index.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import { git, hasCommit, splitLines } from '../git/index.js';

/** The timeout is well below that of the workflow's activity that waits for the call. Nobody is there to type a password. */
export const NETWORK_OPTIONS = { env: { GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' }, timeoutMs: 5 * 60_000 };

export function gitErrorText(error: unknown): string {
  return sentence(oneLine(messageOf(error).replace(/^hint:.*$/gm, ''), 500));
}

export async function remoteUrlOf(directory: string, remote: string): Promise<string> {
  const address = await git(directory, ['ls-remote', '--get-url', '--', remote]);
  if (address !== DEFAULT_REMOTE) return address;
  throw new HalError(
    'checkout_failed',
    `${directory} has no remote.`,
    'Name one as git.remote in the manifest, or add an `origin`.',
  );
}

/** Never forces: the refspec has no `+`. */
export async function push(directory: string, remote: string, commit: string, ref: string): Promise<void> {
  const address = await remoteUrlOf(directory, remote);
  try {
    await git(directory, ['push', '--no-follow-tags', '--', remote, `${commit}:${ref}`], NETWORK_OPTIONS);
  } catch (error) {
    throw new HalError('checkout_failed', `The push of ${ref} to ${address} failed: ${gitErrorText(error)}`);
  }
}

/** The tips of all that the remote has now, and what it had at the last fetch. It is asked just before a push. */
export async function commitsOn(directory: string, remote: string): Promise<string[]> {
  const address = await remoteUrlOf(directory, remote);
  const offered = await git(directory, ['ls-remote', '--', remote], NETWORK_OPTIONS).catch(
    (error: unknown) => {
      throw new HalError('checkout_failed', `The push to ${address} failed: ${gitErrorText(error)}`);
    },
  );
  const tips = [offered];
  // Only remotes with this URL count: another may be private, and hold commits that this one must not get.
  for (const name of splitLines(await git(directory, ['remote'])))
    if ((await git(directory, ['ls-remote', '--get-url', '--', name])) === address)
      tips.push(await git(directory, ['for-each-ref', '--format=%(objectname)', `refs/remotes/${name}/`]));
  return [...new Set(tips.join('\n').match(/^[\da-f]{40,}/gm))];
}

/** The tips of fetched remote branches, leaving out what was pushed from here. */
export async function fetchedCommits(directory: string): Promise<string[]> {
  const log = await git(directory, ['log', '--walk-reflogs', '--remotes', '--format=%H %gs']).catch(() => '');
  return [...new Set(log.match(/^[\da-f]{40,}(?= (fetch|pull|clone))/gm))];
}

export async function fetchCommit(directory: string, { commit, remote, ref, node }: Source): Promise<void> {
  if (await hasCommit(directory, commit)) return;
  const fetching = git(
    directory,
    ['fetch', '--no-tags', '--', remote, ...(ref === null ? [] : [`${ref}:${ref}`])],
    NETWORK_OPTIONS,
  );
  // A commit that Hal did not push may still be on a branch that a person pushed.
  const failure = await fetching.then(() => undefined, gitErrorText);
  if (await hasCommit(directory, commit)) return;

  const why =
    ref === null
      ? `is only on node ${node}, as it was not published.`
      : `cannot be fetched: ${failure ?? 'that ref is at another commit on the remote.'}`;
  throw new HalError('checkout_failed', `${shortCommit(commit)} ${why}`);
}

export async function isUnpushed(directory: string, name: string): Promise<boolean> {
  if (!(await hasCommit(directory, name))) return false;
  return (await git(directory, ['for-each-ref', '--count=1', '--contains', name, 'refs/remotes'])) === '';
}
