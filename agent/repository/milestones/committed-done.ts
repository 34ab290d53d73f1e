// A pull or a branch switch can also set a tracked PROGRESS.md to done. That is not a person's report.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Source } from '../../../protocol/requests/index.js';
import {
  git,
  hasCommit,
  inGitFolder,
  isAncestor,
  outsideContextFolder,
  succeeds,
  tryGit,
  type Workspace,
} from '../git/index.js';
import { PROGRESS } from '../notes/index.js';
import { fetchCommit } from '../remotes/index.js';
import { looksDirty } from '../snapshots/index.js';

/** git writes the files first, and moves HEAD afterwards. */
const WRITE_GRACE_MS = 500;
/** An older index.lock was left by a crashed git. */
const STALE_LOCK_MS = 60_000;

function progressPath({ contextFolder }: Workspace): string {
  return `${contextFolder}/${PROGRESS}`;
}

function changedAt(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function isYounger(file: string, ageMs: number): boolean {
  return Math.abs(Date.now() - changedAt(file)) < ageMs;
}

/** Whether git may be in the middle of writing PROGRESS.md and the rest of a commit. */
export async function isGitWriting(workspace: Workspace): Promise<boolean> {
  const { directory } = workspace;
  const lock = await inGitFolder(directory, 'index.lock');
  return (
    isYounger(join(directory, progressPath(workspace)), WRITE_GRACE_MS) || isYounger(lock, STALE_LOCK_MS)
  );
}

/** The commits that the `done` line may have come from. Empty if the line is uncommitted. */
export async function commitsSayingDone(workspace: Workspace): Promise<string[]> {
  const { directory } = workspace;
  const path = progressPath(workspace);
  const [own, committed, head] = await Promise.all([
    tryGit(directory, ['hash-object', '--', path]),
    tryGit(directory, ['rev-parse', `HEAD:${path}`]),
    tryGit(directory, ['rev-parse', 'HEAD']),
  ]);
  if (!head || own !== committed) return [];

  // If git wrote the file when HEAD moved, the line comes from a commit even in a dirty checkout.
  const cameWithHead =
    changedAt(await inGitFolder(directory, 'logs/HEAD')) >= changedAt(join(directory, path));
  if (cameWithHead) return [head, await git(directory, ['rev-list', '-1', head, '--', `:(literal)${path}`])];
  return (await looksDirty(workspace)) ? [] : [head];
}

/** Whether one of the commits is a milestone, came before one, or differs from one only in its notes. */
export async function isAmongMilestones(
  workspace: Workspace,
  commits: string[],
  milestones: Source[],
): Promise<boolean> {
  const { directory } = workspace;
  // Fetching the latest milestone brings the older ones. A failure is reported when the `done` is checked.
  if (milestones[0]) await fetchCommit(directory, milestones[0]).catch(() => {});

  for (const { commit: milestone } of milestones) {
    if (!(await hasCommit(directory, milestone))) continue;
    for (const commit of commits) {
      const comparison = [
        'diff-tree',
        '-r',
        '--quiet',
        commit,
        milestone,
        ...outsideContextFolder(workspace),
      ];
      if ((await isAncestor(directory, commit, milestone)) || (await succeeds(directory, comparison)))
        return true;
    }
  }
  return false;
}
