import type { Check, CheckResult } from '../../activities/index.js';
import { commandTimeoutMsOf } from '../../protocol/config/supervisor.js';
import { describeJobEnd, type JobEnd, sessionBusy } from '../../protocol/events/index.js';
import { cancelJob, startJob } from '../../protocol/requests.js';
import { oneLine } from '../../protocol/text.js';
import type { Basis } from '../../protocol/workflows.js';
import type { EventLog } from '../events/index.js';
import type { PostedRequests } from '../hub/index.js';
import { describeOutput, type Jobs } from '../jobs/index.js';
import type { Runs } from '../runs/index.js';
import type { AttemptTable } from './attempts.js';

export const VERIFY_CHECK = 'verify';
export const VERIFY_JOB = 'verify-';

/** A command that kills its own shell looks like a reboot, and would be run again for ever. */
const MAX_ATTEMPTS = 5;

export interface VerifyNeeds {
  runs: Runs;
  jobs: Jobs;
  attempts: AttemptTable;
  events: EventLog;
  posted: PostedRequests;
}

/** Runs the verify command as a job, and passes if it exits with 0. */
export function verifyCheck({ runs, jobs, attempts, events, posted }: VerifyNeeds): Check {
  jobs.changes.on('finished', ({ jobId, outcome }, runId) => {
    const attempt = jobId.startsWith(VERIFY_JOB) ? attempts.find(jobId.slice(VERIFY_JOB.length)) : undefined;
    if (!attempt || runId === null) return;

    const provesNothing = outcome === 'lost' || outcome === 'cancelled';
    if (provesNothing && attempt.number < MAX_ATTEMPTS) attempts.makeVoid(attempt.id);
    runs.lifecycle.change(runId, { news: 'the verify command ended' });
  });

  // A new turn changes the files under a running verify, whose result could then vouch for nothing.
  events.on(sessionBusy, ({ node, runId }) => {
    if (!node || !runId) return;
    for (const jobId of jobs.runningOf(runId).filter((id) => id.startsWith(VERIFY_JOB))) {
      posted.post({ nodeId: node.id, runId }, cancelJob, `${jobId}/cancel`, { jobId });
    }
  });

  return {
    name: VERIFY_CHECK,
    verifies: true,
    appliesTo: ({ verify }) => verify !== null,

    async evaluate({ verify }, attempt, basis) {
      const command = verify ?? '';
      const jobId = VERIFY_JOB + attempt.id;
      const end = jobs.endOf(jobId);
      if (end) return resultOf(command, end);

      await startVerifyJob({ runs, jobs }, jobId, basis);
      return { result: 'pending' };
    },
  };
}

export async function startVerifyJob(
  { runs, jobs }: Pick<VerifyNeeds, 'runs' | 'jobs'>,
  jobId: string,
  basis: Basis,
): Promise<void> {
  if (jobs.has(jobId)) return;
  const { project, verify } = runs.table.get(basis.runId);
  const timeoutMs = commandTimeoutMsOf(runs.configOf(project));
  await runs.requests.send(basis, startJob, jobId, { jobId, command: verify ?? '', timeoutMs });
}

function resultOf(command: string, end: JobEnd): CheckResult {
  const summary = `\`${oneLine(command, 80)}\` ${describeJobEnd(end)}`;
  if (end.exitCode === 0) return { result: 'pass', summary };

  return {
    result: 'feedback',
    summary,
    feedback: `The command \`${command}\` ${describeJobEnd(end)}. ${describeOutput(end)}`,
  };
}
