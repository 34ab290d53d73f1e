import { snapshotRef } from '../../protocol/requests.js';
import { baseOf, differences, emptyTree, hasCommit, headCommit, type Workspace } from '../workspace/index.js';
import { blankLedger, type Ledger } from './ledger.js';

/** For a run that has none, as it began under 0.1.0. What its first snapshot holds beyond HEAD is a person's. */
export async function ledgerFromFirstSnapshot(
  workspace: Workspace,
  holder: Ledger['holder'],
): Promise<{ ledger: Ledger; hasStarted: boolean }> {
  const { directory } = workspace;
  const start = snapshotRef(holder.runId, 'start');
  if (!(await hasCommit(directory, start)))
    return { ledger: blankLedger(holder, await headCommit(directory)), hasStarted: false };

  const ledger = blankLedger(holder, await baseOf(directory, holder.runId));
  for (const [path, change] of await differences(
    workspace,
    ledger.head ?? (await emptyTree(directory)),
    start,
  )) {
    ledger.uncommitted.set(path, change.after);
    ledger.foreign.set(path, { owner: 'person', ...change });
  }
  return { ledger, hasStarted: true };
}
