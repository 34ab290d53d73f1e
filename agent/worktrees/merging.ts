import { HalError, messageOf } from '../../protocol/errors.js';
import type { Merge } from '../../protocol/requests.js';
import { shorten } from '../../protocol/text.js';
import {
  commitTree,
  git,
  hasCommit,
  headUnder,
  isAncestor,
  isCheckedOut,
  succeeds,
  treeOf,
  treeWithNotesOf,
  type Workspace,
} from '../workspace/index.js';
import { hasHadConflict, markedConflicts, untouchedConflicts } from './conflicts.js';

const MOST_NAMED = 50;

async function resolve(directory: string, name: string): Promise<string> {
  return git(directory, ['rev-parse', '--verify', `${name}^{commit}`]);
}

function conflictIn(files: string[]): Merge {
  return { outcome: 'conflict', files: [...new Set(files)].slice(0, MOST_NAMED) };
}

/** Makes HEAD hold exactly the checked files. That also concludes a merge which the session has resolved. */
async function commitChecked(workspace: Workspace, checked: string, keepAs: string): Promise<void> {
  const { directory } = workspace;
  const head = await resolve(directory, 'HEAD');
  if (!(await hasCommit(directory, keepAs))) {
    const merging = (await hasCommit(directory, 'MERGE_HEAD'))
      ? [await resolve(directory, 'MERGE_HEAD')]
      : [];
    const base = (await headUnder(directory, checked)) ?? head;
    const isCommitted = base === checked && merging.length === 0;
    const message =
      merging.length > 0
        ? "Resolve the conflicts with the plan's branch"
        : 'Commit what the task left uncommitted';
    const work = isCommitted
      ? checked
      : await commitTree(
          directory,
          await treeWithNotesOf(workspace, checked, base),
          [base, ...merging],
          message,
        );
    await git(directory, ['update-ref', keepAs, work]);
  }
  if (!(await isAncestor(directory, keepAs, head)))
    await git(directory, ['reset', '--quiet', '--mixed', keepAs]);
}

/** A repeat with the same `keepAs` gives the same answer. */
export async function mergeBranch(
  workspace: Workspace,
  { branch, commit, keepAs }: { branch: string; commit: string; keepAs: string },
): Promise<Merge> {
  const { directory } = workspace;
  const unresolved = [
    ...(await untouchedConflicts(workspace)),
    ...(await markedConflicts(directory, commit, branch)),
  ];
  if (unresolved.length > 0) return conflictIn(unresolved);

  await commitChecked(workspace, commit, keepAs);
  const tipCommit = await resolve(directory, `refs/heads/${branch}`);
  try {
    await git(directory, [
      'merge',
      '--ff',
      '--commit',
      '--no-edit',
      '--no-verify',
      '--no-gpg-sign',
      '--no-autostash',
      branch,
    ]);
  } catch (error) {
    const files = await untouchedConflicts(workspace);
    return files.length > 0
      ? conflictIn(files)
      : { outcome: 'refused', why: shorten(messageOf(error), 2000) };
  }
  const merged = await resolve(directory, 'HEAD');
  const differs = (await treeOf(workspace, merged)) !== (await treeOf(workspace, commit));
  return {
    outcome: 'merged',
    commit: merged,
    tipCommit,
    needsVerify: differs || (await hasHadConflict(workspace)),
  };
}

/** The branch keeps its own notes, which would otherwise conflict between all tasks. */
export async function land(
  workspace: Workspace,
  merge: { branch: string; commit: string; tipCommit: string; message: string },
): Promise<boolean> {
  const { directory } = workspace;
  const { branch, commit, tipCommit, message } = merge;
  const ref = `refs/heads/${branch}`;
  if (await isAncestor(directory, commit, ref)) return true;

  if (await isCheckedOut(directory, branch)) {
    const hint = 'Switch that checkout to another branch, then `halctl resume`.';
    throw new HalError(
      'checkout_failed',
      `${branch} is checked out, so a merge would change it under somebody's hands.`,
      hint,
    );
  }
  const landed = await commitTree(
    directory,
    await treeWithNotesOf(workspace, commit, tipCommit),
    [tipCommit, commit],
    message,
  );
  return succeeds(directory, ['update-ref', ref, landed, tipCommit]);
}
