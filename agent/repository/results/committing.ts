// Commits what a session has left uncommitted, as `git commit` would for a person.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { open, readFile } from 'node:fs/promises';
import { setAwakeTimeout } from '../../../platform/awake-clock.js';
import { endProcessesByEnv, identify } from '../../../platform/processes.js';
import { HalError } from '../../../protocol/errors.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import {
  authorCommit,
  git,
  identityFor,
  ScratchIndex,
  succeeds,
  versionsIn,
  type Workspace,
} from '../git/index.js';
import type { RunFiles } from '../ownership/index.js';
import { withIndexUpdate } from './index-update.js';

/** Below the activity's timeout, but long enough for a hook that runs the tests. */
const TIME_LIMIT_MINUTES = 8;
const OUTPUT_BYTES = 6000;
const MARKER = 'HAL_COMMIT';

/** Failures of git itself, not of a hook. No session can fix these. */
const GIT_FAILURE = /^fatal: (failed to write commit object|cannot lock ref|Unable to create)/m;

export interface CommitOptions {
  message: string;
  /** The hooks' environment. */
  env: NodeJS.ProcessEnv;
  /** The commit that the run began at. */
  base: string | null;
}

/** The notes that the session force-added to a repository which tracked none. */
async function forceAddedNotes(
  { directory, contextFolder }: Workspace,
  head: string | null,
  base: string | null,
): Promise<string[]> {
  if (head === null) return [];
  if (base !== null && (await succeeds(directory, ['cat-file', '-e', `${base}:${contextFolder}`]))) return [];
  return [...(await versionsIn(directory, head, [contextFolder])).keys()];
}

/** Returns the output of a hook that rejects the commit. */
async function runCommit(
  directory: string,
  indexFile: string,
  { message, env }: CommitOptions,
): Promise<string | undefined> {
  const marker = randomUUID();
  const variables = {
    ...process.env,
    ...env,
    ...(await identityFor(directory)),
    GIT_INDEX_FILE: indexFile,
    LANGUAGE: 'en',
    [MARKER]: marker,
  };
  // Log to a file: a pipe would stay open while a hook's background process runs.
  const log = await open(`${indexFile}.log`, 'w');
  const child = spawn('git', ['commit', '--quiet', '--cleanup=whitespace', '--message', message], {
    cwd: directory,
    env: variables,
    stdio: ['ignore', log.fd, log.fd],
  });
  const identity = child.pid === undefined ? undefined : identify(child.pid);
  const cancelTimer = setAwakeTimeout(
    () => void endProcessesByEnv(MARKER, [marker], identity),
    TIME_LIMIT_MINUTES * 60_000,
  );
  await once(child, 'exit')
    .finally(cancelTimer)
    .finally(() => log.close());
  if (child.exitCode === 0) return undefined;

  const output = (await readFile(`${indexFile}.log`)).subarray(-OUTPUT_BYTES).toString().trim();
  if (GIT_FAILURE.test(output))
    throw new HalError(
      'checkout_failed',
      sentence(`git cannot commit in ${directory}: ${oneLine(output, 400)}`),
      "Mend that for the agent's user, then `halctl resume`.",
    );
  return child.signalCode
    ? `${output}\n(It was stopped after ${TIME_LIMIT_MINUTES} minutes.)`
    : output || '(It printed nothing.)';
}

/** A formatter hook may stage files that Hal left out. This rewrites the commit without them. */
async function dropFilesStagedByHook(
  workspace: Workspace,
  { head, overrides }: RunFiles,
  meant: string[],
): Promise<void> {
  const { directory } = workspace;
  const leftOut = new Map([...overrides].filter(([path]) => !meant.includes(path)));
  if (leftOut.size === 0) return;
  const [commit = '', committed] = (await git(directory, ['rev-parse', 'HEAD', 'HEAD^{tree}'])).split('\n');
  const tree = await ScratchIndex.treeWith(workspace, commit, leftOut);
  if (tree === committed) return;

  const message = await git(directory, ['log', '-1', '--no-show-signature', '--format=%B', commit]);
  const anew = await authorCommit(directory, tree, head === null ? [] : [head], message);
  await git(directory, ['update-ref', '-m', 'hal: leave out what a hook has staged', 'HEAD', anew, commit]);
}

/**
 * Uses a scratch index, so that what a person has staged stays staged and uncommitted. Returns the output of a hook
 * that rejects the commit, or else whether there was anything to commit.
 */
export async function commitOwnFiles(
  workspace: Workspace,
  files: RunFiles,
  options: CommitOptions,
): Promise<string | boolean> {
  const { directory } = workspace;
  const { head, own, skipped } = files;
  // The size limit is for snapshots. A tracked file is part of the result at any size.
  const large = [...skipped].flatMap(([path, { why, isTracked }]) =>
    isTracked && (why === 'large' || why === 'excess') ? path : [],
  );
  const notes = await forceAddedNotes(workspace, head, options.base);
  if (own.size + large.length + notes.length === 0) return false;

  return withIndexUpdate(directory, head, async () => {
    const refusal = await ScratchIndex.empty(workspace, async (index) => {
      await index.copyAt(head);
      await index.put(own);
      await index.add(large);
      await index.remove(notes);
      return runCommit(directory, index.file, options);
    });
    if (refusal === undefined) await dropFilesStagedByHook(workspace, files, large);
    return refusal ?? true;
  });
}
