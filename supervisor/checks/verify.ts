import { describeJobEnd, type JobEnd, sessionBusy } from '../../protocol/events/index.js';
import { shortCommit } from '../../protocol/format.js';
import { VERIFY_JOB, type VerifyTarget } from '../../protocol/requests/index.js';
import type { FencingToken, Pending } from '../../protocol/temporal/index.js';
import { listTruncated } from '../../protocol/text.js';
import { type Capability, type NewEvent, onEvent } from '../core/index.js';
import { describeOutput } from '../nodes/index.js';
import { hasOwnDiff, type RunServices, type StoredRun } from '../runs/index.js';
import type { AttemptTable } from './attempts.js';
import type { Check, CheckAnswer, CheckResult, CommittedAttempt } from './check.js';
import { commitVerifyFixes, describeVerify, runVerify } from './verify-jobs.js';

export const VERIFY_CHECK = 'verify';

type VerifyEnd = { run: StoredRun; attempt: CommittedAttempt; fence: FencingToken; end: JobEnd };

function describeEnd(run: StoredRun, end: JobEnd): string {
  return `${describeVerify(run)} ${describeJobEnd(end)}`;
}

function waitFor(run: StoredRun, where: string = ''): Pending {
  return { status: 'pending', waitingFor: describeVerify(run) + where };
}

/** Runs the verify command as a job on exactly the attempt's commit, and finds out what its answer is worth. */
export function verifyCheck(deps: RunServices & { attempts: AttemptTable }): Check & Capability {
  const { runs, jobs, attempts } = deps;

  async function verify(
    target: VerifyTarget,
    { id, result }: CommittedAttempt,
    fence: FencingToken,
  ): ReturnType<typeof runVerify> {
    const name = VERIFY_JOB + (target === 'result' ? '' : `${target}-`) + id;
    return runVerify(deps, { name, target, commit: result.commit }, fence);
  }

  /** A new turn changes the files under a running verify, whose result could then vouch for nothing. */
  function cancelRunning({ node, runId }: NewEvent): void {
    if (node && runId) jobs.cancelRunning({ nodeId: node.id, runId }, VERIFY_JOB);
  }

  function failuresOf({ id }: StoredRun): { commit: string }[] {
    return attempts.outcomesOf(id).filter(({ check, passed }) => check === VERIFY_CHECK && !passed);
  }

  /** On the first failure, the base is tried too. One that has run out of time would take as long again. */
  async function afterFailure({ run, end, attempt, fence }: VerifyEnd): Promise<CheckAnswer> {
    const { isEmpty } = attempt.result;
    const triesBase = failuresOf(run).length === 0 && end.outcome === 'exited' && hasOwnDiff(run);
    const atBase = !triesBase ? 'not tried' : isEmpty ? end : await verify('base', attempt, fence);
    if (atBase === undefined) return waitFor(run, ' on the commit that the run began at');

    const base = `${shortCommit(run.baseCommit)}, where the run began`;
    const wasTried = typeof atBase === 'object' && atBase.outcome === 'exited';
    if (wasTried && atBase.exitCode !== 0)
      runs.details.setCautions(run.id, 'base', [`Verify was already failing at ${base}.`]);
    const failsAtBase = runs.details.cautionsOf(run.id, 'base').length > 0;

    const feedback = [
      `The command \`${run.verify}\` ${describeJobEnd(end)}. ${describeOutput(end)}`,
      failsAtBase &&
        `It was already failing at ${base}. Make it pass if that is part of your goal. Else report that you are blocked, and say why.`,
      wasTried && !failsAtBase && `It passes at ${base}.`,
      ...attempt.result.leftOut.map((sentence) => `${sentence} The command ran without that.`),
    ];
    return {
      status: 'feedback',
      summary: describeEnd(run, end) + (failsAtBase ? `, and was already failing at ${base}` : ''),
      feedback: feedback.filter(Boolean).join('\n\n'),
    };
  }

  async function afterPass({ run, end, attempt, fence }: VerifyEnd): Promise<CheckAnswer> {
    const { commit, changedChecks } = attempt.result;
    // A command that changes a file each time, as with a date, would never let the run end.
    const fixed = attempt.hasFixes
      ? null
      : await commitVerifyFixes(runs, { jobId: end.jobId, commit }, fence);
    if (fixed) {
      attempts.supersede(attempt.id, fence, fixed);
      return { status: 'superseded' };
    }

    const original = changedChecks.length === 0 ? end : await verify('original_checks', attempt, fence);
    if (original === undefined) return waitFor(run, ' with the checks as the run found them');

    const isFlaky = failuresOf(run).some((failure) => failure.commit === commit);
    const flaky = `Verify is flaky, or depends on more than the commit: it failed and then passed on ${shortCommit(commit)}.`;
    runs.details.setCautions(run.id, 'flaky', isFlaky ? [flaky] : []);
    const passed: CheckResult = {
      status: 'pass',
      summary: describeEnd(run, end) + (isFlaky ? ', and is flaky' : ''),
    };
    if (typeof original === 'object' && original.exitCode === 0) return passed;

    const verdict =
      typeof original === 'string' ? `cannot be run: ${original}` : `fail: ${describeEnd(run, original)}`;
    const doubt = `It changed its own checks, in ${listTruncated(changedChecks, 5)}. The checks as it found them ${verdict}.`;
    attempts.update(attempt.id, { doubt });
    return { ...passed, summary: `${passed.summary}, but only with the checks as the run has changed them` };
  }

  return {
    projections: [onEvent(sessionBusy, cancelRunning)],
    name: VERIFY_CHECK,
    verifies: true,
    appliesTo: (run) => run.verify !== null,
    title: (run) => `Verify: run ${describeVerify(run)}`,
    async evaluate(run, attempt, fence) {
      const end = await verify('result', attempt, fence);
      if (typeof end !== 'object') return waitFor(run);
      return (end.exitCode === 0 ? afterPass : afterFailure)({ run, end, attempt, fence });
    },
  };
}
