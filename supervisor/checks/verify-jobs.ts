// The requests with which a node runs the verify command, and commits what that has fixed.
import { commandTimeoutMsOf } from '../../protocol/config/supervisor.js';
import type { JobEnd } from '../../protocol/events/index.js';
import {
  commitFixes,
  type CommitOutcome,
  startVerify,
  type VerifyTarget,
} from '../../protocol/requests/index.js';
import type { FencingToken } from '../../protocol/temporal/index.js';
import { oneLine } from '../../protocol/text.js';
import type { Runs, RunServices, StoredRun } from '../runs/index.js';
import { commitArgsOf } from './outcome.js';

const DEFAULT_STALL_MINUTES = 5;

/** One step towards the job's end. Gives undefined while it runs, and the reason if the node cannot run it. */
export async function runVerify(
  { runs, jobs }: RunServices,
  { name, commit, target }: { name: string; commit: string; target: VerifyTarget },
  fence: FencingToken,
): Promise<JobEnd | string | undefined> {
  const run = runs.table.get(fence.runId);
  const config = runs.configOf(run.project);
  const { planBranch, message } = commitArgsOf(run);
  const args = {
    commit,
    target,
    planBranch,
    command: run.verify ?? '',
    timeoutMs: commandTimeoutMsOf(config),
    stallMs: (config.verify_stall_minutes ?? DEFAULT_STALL_MINUTES) * 60_000,
    takesFixes: target === 'result' && message !== null,
  };

  let obstacle: string | undefined;
  const end = await jobs.runToEnd(name, async (jobId) => {
    obstacle = (await runs.port.request(fence, startVerify, jobId, { ...args, jobId })).obstacle ?? undefined;
  });
  return end ?? obstacle;
}

export function describeVerify({ verify }: StoredRun): string {
  return `\`${oneLine(verify ?? '', 80)}\``;
}

/** After the job has passed on `commit`. Null if the files are still that commit's. */
export async function commitVerifyFixes(
  runs: Runs,
  { jobId, commit }: { jobId: string; commit: string },
  fence: FencingToken,
): Promise<CommitOutcome | null> {
  const order = commitArgsOf(runs.table.get(fence.runId));
  if (order.message === null) return null;
  const label = `fixes-${jobId}`;
  const message = 'Apply the fixes that the verify command made';
  const { fixed } = await runs.port.request(fence, commitFixes, label, {
    ...order,
    label,
    message,
    commit,
    jobId,
  });
  return fixed?.outcome === 'committed' && fixed.commit === commit ? null : fixed;
}
