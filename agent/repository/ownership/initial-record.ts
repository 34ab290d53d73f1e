import { snapshotRef } from '../../../protocol/requests/index.js';
import { differences, emptyTree, hasCommit, headCommit, type Workspace } from '../git/index.js';
import { baseOf } from '../snapshots/index.js';
import { blankRecord, type OwnershipRecord } from './record.js';

/** For a run from release 0.1.0, which has no record. Uncommitted changes in its `start` snapshot are a person's. */
export async function recordFromStartSnapshot(
  workspace: Workspace,
  holder: OwnershipRecord['holder'],
): Promise<{ record: OwnershipRecord; hasStarted: boolean }> {
  const { directory } = workspace;
  const start = snapshotRef(holder.runId, 'start');
  if (!(await hasCommit(directory, start)))
    return { record: blankRecord(holder, await headCommit(directory)), hasStarted: false };

  const record = blankRecord(holder, await baseOf(directory, holder.runId));
  for (const [path, change] of await differences(
    workspace,
    record.head ?? (await emptyTree(directory)),
    start,
  )) {
    record.uncommitted.set(path, change.after);
    record.foreign.set(path, { owner: 'person', ...change });
  }
  return { record, hasStarted: true };
}
