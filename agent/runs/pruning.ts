import { snapshotRef } from '../../protocol/requests/index.js';
import {
  differences,
  emptyTree,
  git,
  hasCommit,
  headCommit,
  type Workspace,
} from '../repository/git/index.js';
import { baseOf, deleteSnapshots, missingWork, snapshotHead } from '../repository/snapshots/index.js';

/** Whether the `end` snapshot of a killed or failed run has work that is on no branch. */
async function holdsUnlandedWork(workspace: Workspace, runId: string): Promise<boolean> {
  const { directory } = workspace;
  const end = snapshotRef(runId, 'end');
  if (!(await hasCommit(directory, end)) || !(await hasCommit(directory, snapshotRef(runId, 'start'))))
    return false;

  const none = await emptyTree(directory);
  const isSame = async (other: string | null): Promise<boolean> =>
    (await differences(workspace, other ?? none, end)).size === 0;
  if ((await isSame(await baseOf(directory, runId))) || (await isSame(snapshotRef(runId, 'start'))))
    return false;

  const [last, head] = await Promise.all([snapshotHead(directory, end), headCommit(directory)]);
  const holders =
    last &&
    (await git(directory, ['for-each-ref', '--count=1', '--contains', last, 'refs/heads', 'refs/remotes']));
  if (holders && (await isSame(last))) return false;
  return (await missingWork(workspace, end, { head, files: head ?? none })).length > 0;
}

/** Deletes an ended run's snapshots. Keeps them and returns true if they may be the only copy of its work. */
export async function pruneRun(
  workspace: Workspace,
  { runId, keep, isDiscarded }: { runId: string; keep: string | null; isDiscarded: boolean },
): Promise<boolean> {
  if (keep === null && !isDiscarded && (await holdsUnlandedWork(workspace, runId))) return true;
  await deleteSnapshots(workspace.directory, snapshotRef(runId, ''), keep);
  return false;
}
