import type { Check, CheckResult, CommittedAttempt } from '../../activities/index.js';
import { describeJobEnd, type JobEnd, sessionBusy } from '../../protocol/events/index.js';
import { shortCommit } from '../../protocol/format.js';
import { cancelJob, VERIFY_JOB, type VerifyTarget } from '../../protocol/requests/index.js';
import { listTruncated, oneLine } from '../../protocol/text.js';
import type { FencingToken } from '../../protocol/workflows/index.js';
import { type Capability, on, onEvent } from '../core/index.js';
import { describeOutput, jobEnded, type Jobs, type PostedRequests } from '../nodes/index.js';
import { cautionsOf, hasOwnDiff, type RunRow, type Runs } from '../runs/index.js';
import type { AttemptTable } from './attempts.js';
import { attemptOf, commitVerifyFixes, startVerifyJob, verifyJobOf } from './verify-jobs.js';

export const VERIFY_CHECK = 'verify';

/** A command that kills its own shell looks like a reboot, and would be run again for ever. */
const MAX_ATTEMPTS = 5;

const PENDING = { result: 'pending' } as const;
type Outcome = Awaited<ReturnType<Check['evaluate']>>;

export interface VerifyDeps {
  runs: Runs;
  jobs: Jobs;
  attempts: AttemptTable;
  posted: PostedRequests;
}

function describeEnd({ verify }: RunRow, end: JobEnd): string {
  return `\`${oneLine(verify ?? '', 80)}\` ${describeJobEnd(end)}`;
}

/** Runs the verify command as a job on exactly the attempt's commit, and finds out what its answer is worth. */
export function verifyCheck({ runs, jobs, attempts, posted }: VerifyDeps): Check & Capability {
  /** Gives its end, undefined while it runs, or the reason why it cannot run. */
  async function verify(
    target: VerifyTarget,
    { id, result }: CommittedAttempt,
    fence: FencingToken,
  ): Promise<JobEnd | string | undefined> {
    const jobId = verifyJobOf(target, id);
    return (
      jobs.endOf(jobId) ??
      (await startVerifyJob({ runs, jobs }, { jobId, target, commit: result.commit }, fence)) ??
      undefined
    );
  }

  function failuresOf({ id }: RunRow): { commit: string }[] {
    return attempts.outcomesOf(id).filter(({ check, passed }) => check === VERIFY_CHECK && !passed);
  }

  /** On the first failure, the base is tried too. One that has run out of time would take as long again. */
  async function afterFailure(
    run: RunRow,
    end: JobEnd,
    attempt: CommittedAttempt,
    fence: FencingToken,
  ): Promise<Outcome> {
    const { isEmpty } = attempt.result;
    const triesBase = failuresOf(run).length === 0 && end.outcome === 'exited' && hasOwnDiff(run);
    const atBase = !triesBase ? 'not tried' : isEmpty ? end : await verify('base', attempt, fence);
    if (atBase === undefined) return PENDING;

    const base = `${shortCommit(run.base_commit)}, where the run began`;
    const wasTried = typeof atBase === 'object' && atBase.outcome === 'exited';
    if (wasTried && atBase.exitCode !== 0)
      runs.table.setCautions(run.id, 'base', [`Verify was already failing at ${base}.`]);
    const failsAtBase = cautionsOf(runs.table.get(run.id), 'base').length > 0;

    const feedback = [
      `The command \`${run.verify}\` ${describeJobEnd(end)}. ${describeOutput(end)}`,
      failsAtBase &&
        `It was already failing at ${base}. Make it pass if that is part of your goal. Else report that you are blocked, and say why.`,
      wasTried && !failsAtBase && `It passes at ${base}.`,
      ...attempt.result.leftOut.map((sentence) => `${sentence} The command ran without that.`),
    ];
    return {
      result: 'feedback',
      summary: describeEnd(run, end) + (failsAtBase ? `, and was already failing at ${base}` : ''),
      feedback: feedback.filter(Boolean).join('\n\n'),
    };
  }

  async function afterPass(
    run: RunRow,
    end: JobEnd,
    attempt: CommittedAttempt,
    fence: FencingToken,
  ): Promise<Outcome> {
    const { commit, changedChecks } = attempt.result;
    // A command that changes a file each time, as with a date, would never let the run end.
    const fixed = attempt.hasFixes
      ? null
      : await commitVerifyFixes(runs, { jobId: end.jobId, commit }, fence);
    if (fixed) {
      attempts.supersede(attempt.id, fence, fixed);
      return { result: 'superseded' };
    }

    const original = changedChecks.length === 0 ? end : await verify('original_checks', attempt, fence);
    if (original === undefined) return PENDING;

    const isFlaky = failuresOf(run).some((failure) => failure.commit === commit);
    const flaky = `Verify is flaky, or depends on more than the commit: it failed and then passed on ${shortCommit(commit)}.`;
    runs.table.setCautions(run.id, 'flaky', isFlaky ? [flaky] : []);
    const passed: CheckResult = {
      result: 'pass',
      summary: describeEnd(run, end) + (isFlaky ? ', and is flaky' : ''),
    };
    if (typeof original === 'object' && original.exitCode === 0) return passed;

    const verdict =
      typeof original === 'string' ? `cannot be run: ${original}` : `fail: ${describeEnd(run, original)}`;
    attempts.castDoubt(
      attempt.id,
      `It changed its own checks, in ${listTruncated(changedChecks, 5)}. The checks as it found them ${verdict}.`,
    );
    return { ...passed, summary: `${passed.summary}, but only with the checks as the run has changed them` };
  }

  return {
    projections: [
      // A new turn changes the files under a running verify, whose result could then vouch for nothing.
      onEvent(sessionBusy, ({ node, runId }) => {
        if (!node || !runId) return;
        for (const jobId of jobs.runningOf(runId).filter((id) => id.startsWith(VERIFY_JOB))) {
          posted.post({ nodeId: node.id, runId }, cancelJob, `${jobId}/cancel`, { jobId });
        }
      }),
    ],
    hookHandlers: [
      on(jobEnded, ({ jobId, outcome, runId }) => {
        const attempt = attempts.find(attemptOf(jobId) ?? '');
        if (!attempt || runId === null) return;

        const provesNothing = outcome === 'lost' || outcome === 'cancelled';
        if (provesNothing && attempt.number < MAX_ATTEMPTS) attempts.makeVoid(attempt.id);
        runs.lifecycle.change(runId, { news: 'the verify command ended' });
      }),
    ],

    name: VERIFY_CHECK,
    verifies: true,
    appliesTo: (run) => run.verify !== null,

    async evaluate({ id }, attempt, fence) {
      const end = await verify('result', attempt, fence);
      if (typeof end !== 'object') return PENDING;
      return (end.exitCode === 0 ? afterPass : afterFailure)(runs.table.get(id), end, attempt, fence);
    },
  };
}
