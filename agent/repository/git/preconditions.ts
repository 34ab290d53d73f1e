// Checks for repository states in which no run can begin or end.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findOnPath, isExecutable } from '../../../platform/files.js';
import { HalError } from '../../../protocol/errors.js';
import { git, inGitFolder, tryGit } from './git.js';

/** The file in the git folder that marks each unfinished command. */
const OPERATIONS: [marker: string, command: string][] = [
  ['rebase-apply/applying', 'am'],
  ['rebase-merge', 'rebase'],
  ['rebase-apply', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
  ['sequencer', 'cherry-pick'],
  ['BISECT_LOG', 'bisect'],
];

export function operationIn(gitFolder: string): string | undefined {
  return OPERATIONS.find(([marker]) => existsSync(join(gitFolder, marker)))?.[1];
}

/** The git command that was begun and not finished, such as `rebase`. */
export async function unfinishedOperation(directory: string): Promise<string | undefined> {
  return operationIn(await inGitFolder(directory));
}

export async function requireNoGitOperation(directory: string): Promise<void> {
  const operation = await unfinishedOperation(directory);
  if (operation === undefined) return;
  throw new HalError(
    'checkout_failed',
    `${directory} is in the middle of a \`git ${operation}\`, which Hal leaves alone.`,
    'Finish or abort it, then `halctl resume`.',
  );
}

/** In a shallow clone Hal cannot tell what a run changed, or what a push would send. */
export async function requireFullHistory(directory: string): Promise<void> {
  if ((await git(directory, ['rev-parse', '--is-shallow-repository'])) !== 'true') return;
  throw new HalError(
    'bad_directory',
    `${directory} is a shallow clone.`,
    'Run `git fetch --unshallow` in it.',
  );
}

/** Without its filter a file would be checked out, and committed, in the wrong form. */
export async function requireFilters(directory: string, commit: string): Promise<void> {
  const pattern = '^[^#]*[[:space:]]filter=[^[:space:]]+';
  const lines = await tryGit(directory, ['grep', '-hE', pattern, commit, '--', ':(glob)**/.gitattributes']);
  for (const name of new Set(lines?.match(/(?<=\sfilter=)\S+/g))) {
    const setting = (key: string): Promise<string | null> =>
      tryGit(directory, ['config', `filter.${name}.${key}`]);
    const command = (await setting('process')) || (await setting('clean'));
    const program = name === 'lfs' ? 'git-lfs' : programOf(command);
    const uses = `${directory} has files that need the git filter "${name}"`;
    if (program && !(program.includes('/') ? isExecutable(resolve(directory, program)) : findOnPath(program)))
      throw new HalError('missing_program', `${uses}, and its program ${program} is not installed.`);
    if (name === 'lfs' && !command)
      throw new HalError('missing_program', `${uses}, which is not set up.`, 'Run `git lfs install` there.');
  }
}

/** The command's program, if its first word is plainly one. */
function programOf(command: string | null): string | undefined {
  return /^(["']?)([\w./+-]+)\1(\s|$)/.exec(command ?? '')?.[2]?.replace(/^(exec|command|if|cd)$/, '');
}
