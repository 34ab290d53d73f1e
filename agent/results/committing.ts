// Commits what a session has left uncommitted, as `git commit` would for a person.
import { randomUUID } from 'node:crypto';
import { execa } from 'execa';
import { endMarked } from '../../platform/processes.js';
import { HalError } from '../../protocol/errors.js';
import { oneLine, sentence } from '../../protocol/text.js';
import type { RunFiles } from '../ownership/index.js';
import { git, identityFor, ScratchIndex, splitNul, succeeds, type Workspace } from '../workspace/index.js';

/** Within an activity's time. A hook may run the tests. */
const TIME_LIMIT_MINUTES = 8;
const OUTPUT_CHARACTERS = 6000;
const MARK = 'HAL_COMMIT';

/** No session can mend these. */
const NOT_A_HOOK = /^fatal: (failed to write commit object|cannot lock ref|Unable to create)/m;

export interface CommitOrder {
  message: string;
  /** For the hooks. */
  env: NodeJS.ProcessEnv;
  /** The commit that the run began at. */
  base: string | null;
}

/** Notes that the session has forced into a repository which had none. */
async function strayNotes(
  { directory, contextFolder }: Workspace,
  head: string | null,
  base: string | null,
): Promise<string[]> {
  if (
    head === null ||
    (base !== null && (await succeeds(directory, ['cat-file', '-e', `${base}:${contextFolder}`])))
  )
    return [];
  return splitNul(
    await git(directory, [
      '--literal-pathspecs',
      'ls-tree',
      '-r',
      '-z',
      '--name-only',
      head,
      '--',
      contextFolder,
    ]),
  );
}

async function runCommit(
  directory: string,
  indexFile: string,
  { message, env }: CommitOrder,
): Promise<string | undefined> {
  const mark = randomUUID();
  const ending = setTimeout(() => void endMarked(MARK, [mark]), TIME_LIMIT_MINUTES * 60_000);
  const { failed, isTerminated, all } = await execa(
    'git',
    ['commit', '--quiet', '--cleanup=whitespace', '--message', message],
    {
      cwd: directory,
      env: {
        ...env,
        ...(await identityFor(directory)),
        GIT_INDEX_FILE: indexFile,
        LANGUAGE: 'en',
        [MARK]: mark,
      },
      stdin: 'ignore',
      all: true,
      reject: false,
    },
  ).finally(() => clearTimeout(ending));
  if (!failed) return undefined;

  const output = all.slice(-OUTPUT_CHARACTERS).trim();
  if (NOT_A_HOOK.test(output))
    throw new HalError(
      'checkout_failed',
      sentence(`git cannot commit in ${directory}: ${oneLine(output, 400)}`),
      "Mend that for the agent's user, then `halctl resume`.",
    );
  return isTerminated
    ? `${output}\n(It was stopped after ${TIME_LIMIT_MINUTES} minutes.)`
    : output || '(It printed nothing.)';
}

/**
 * Goes through an index of its own, so that what a person has staged stays staged and uncommitted.
 * Gives a hook's words if it refuses, and else whether there was anything to commit.
 */
export async function commitOwnFiles(
  workspace: Workspace,
  files: RunFiles,
  order: CommitOrder,
): Promise<string | boolean> {
  const { directory } = workspace;
  const { head, own, skipped } = files;
  // The size limit is for bookkeeping. A file that the repository has is part of the result at any size.
  const large = [...skipped].flatMap(([path, { why, isTracked }]) =>
    isTracked && (why === 'large' || why === 'excess') ? path : [],
  );
  const notes = await strayNotes(workspace, head, order.base);
  const paths = [...own.keys(), ...large, ...notes];
  if (paths.length === 0) return false;

  const refusal = await ScratchIndex.empty(workspace, async (index) => {
    await index.copyAt(head);
    await index.put(own);
    await index.add(large);
    await index.remove(notes);
    return runCommit(directory, index.file, order);
  });
  if (refusal !== undefined) return refusal;

  // With what a hook has added.
  const committed = await git(directory, [
    'diff-tree',
    '-r',
    '-z',
    '--root',
    '--no-commit-id',
    '--name-only',
    '--no-renames',
    'HEAD',
  ]);
  await git(
    directory,
    ['--literal-pathspecs', 'reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul'],
    {
      input: [...new Set([...paths, ...splitNul(committed)])].join('\0'),
    },
  );
  return true;
}
