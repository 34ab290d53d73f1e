// The requests with which a node runs the verify command, and commits what that has fixed.
import { commandTimeoutMsOf } from '../../protocol/config/supervisor.js';
import {
  commitFixes,
  type CommitOutcome,
  startVerify,
  VERIFY_JOB,
  type VerifyTarget,
} from '../../protocol/requests/index.js';
import type { FencingToken } from '../../protocol/workflows/index.js';
import type { Jobs } from '../nodes/index.js';
import type { Runs } from '../runs/index.js';
import { commitOrderOf } from './outcome.js';

const DEFAULT_STALL_MINUTES = 5;

export function verifyJobOf(target: VerifyTarget, attemptId: string): string {
  return VERIFY_JOB + (target === 'result' ? '' : `${target}-`) + attemptId;
}

export function attemptOf(jobId: string): string | undefined {
  return jobId.startsWith(VERIFY_JOB)
    ? jobId.slice(VERIFY_JOB.length).replace(/^(base|original_checks)-/, '')
    : undefined;
}

/** Gives the reason if the node cannot run it. */
export async function startVerifyJob(
  { runs, jobs }: { runs: Runs; jobs: Jobs },
  job: { jobId: string; commit: string; target: VerifyTarget },
  fence: FencingToken,
): Promise<string | null> {
  if (jobs.has(job.jobId)) return null;
  const run = runs.table.get(fence.runId);
  const config = runs.configOf(run.project);
  const { planBranch, message } = commitOrderOf(run);
  const { obstacle } = await runs.requests.send(fence, startVerify, job.jobId, {
    ...job,
    planBranch,
    command: run.verify ?? '',
    timeoutMs: commandTimeoutMsOf(config),
    stallMs: (config.verify_stall_minutes ?? DEFAULT_STALL_MINUTES) * 60_000,
    takesFixes: job.target === 'result' && message !== null,
  });
  return obstacle;
}

/** After the job has passed on `commit`. Null if the files are still that commit's. */
export async function commitVerifyFixes(
  runs: Runs,
  { jobId, commit }: { jobId: string; commit: string },
  fence: FencingToken,
): Promise<CommitOutcome | null> {
  const order = commitOrderOf(runs.table.get(fence.runId));
  if (order.message === null) return null;
  const label = `fixes-${jobId}`;
  const message = 'Apply the fixes that the verify command made';
  const { fixed } = await runs.requests.send(fence, commitFixes, label, { ...order, label, message, commit });
  return fixed?.outcome === 'committed' && fixed.commit === commit ? null : fixed;
}
