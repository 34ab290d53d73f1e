import { checksCommand } from '../../protocol/commands/inspection.js';
import { commitResult } from '../../protocol/requests/index.js';
import {
  type Answer,
  type CheckProgress,
  COMMIT_CHECK,
  type FencingToken,
  type Interrupted,
  type Pending,
} from '../../protocol/temporal/index.js';
import { type Capability, handle } from '../core/index.js';
import type { StoredRun } from '../runs/index.js';
import type { Attempt, Check } from './check.js';
import type { CheckServices } from './group.js';
import { commitArgsOf, completionOf } from './outcome.js';

type StepResult = CheckProgress | Pending | Interrupted;

/** The steps of the `checks` workflow. A run's `done` has to pass `checks` in their order, and the first failure ends the attempt. */
export function createChecks({ store, runs, attempts, reviews }: CheckServices, checks: Check[]): Capability {
  const { escalation } = reviews;
  const { table, lifecycle, port, lookup } = runs;

  function applying(run: StoredRun, attempt: Attempt): Check[] {
    return checks.filter(
      (check) => check.appliesTo(run, attempt) && !(attempt.acceptedBy !== null && check.verifies),
    );
  }

  function progressOf(fence: FencingToken): CheckProgress {
    const [run, attempt] = [table.get(fence.runId), attempts.current(fence)];
    const results = attempts.resultsOf(attempt.id);
    const commit = { name: COMMIT_CHECK, title: () => 'Commit the work' };

    const summaries = attempt.acceptedBy === null ? [] : [`accepted by ${attempt.acceptedBy}`];
    for (const check of attempt.result ? applying(run, attempt) : [commit]) {
      const result = results.find(({ name }) => name === check.name);
      if (!result) return { status: 'next', check: check.name, title: check.title(run) };
      if (result.feedback !== null) return { status: 'failed', check: check.name, summary: result.summary };
      summaries.push(`${check.name}: ${result.summary}`);
    }
    return { status: 'passed', summary: summaries.join('; ') };
  }

  async function commitWork(run: StoredRun, { id }: Attempt, fence: FencingToken): Promise<void> {
    const args = { ...commitArgsOf(run), label: `check-${id}` };
    attempts.saveCommit(id, await port.request(fence, commitResult, `commit/${id}`, args));
  }

  async function runCheck(fence: FencingToken, name: string): Promise<StepResult> {
    const run = table.get(fence.runId);
    if (run.phase !== 'verifying') lifecycle.change(run.id, { set: { phase: 'verifying' } });
    const [progress, attempt] = [progressOf(fence), attempts.current(fence)];
    // It was done before, by a try whose answer was lost, or by an earlier workflow.
    if (progress.status !== 'next' || progress.check !== name) return progress;

    const { result } = attempt;
    if (!result) return commitWork(run, attempt, fence).then(() => progressOf(fence));
    const answer = await checks
      .find((check) => check.name === name)
      ?.evaluate?.(run, { ...attempt, result }, fence);
    if (answer?.status === 'pending' || answer?.status === 'undecidable') return answer;
    if (answer && answer.status !== 'superseded') attempts.record(attempt.id, name, answer);
    return progressOf(fence);
  }

  /** No hold keeps a rollback from its step. */
  async function step(
    fence: FencingToken,
    take: () => StepResult | Promise<StepResult>,
  ): Promise<Answer<CheckProgress>> {
    const by = escalation.rejectedBy(fence.runId);
    return by === undefined
      ? port.step(fence, take)
      : { status: 'rejected', by, version: port.read(fence).version };
  }

  async function completeRun(fence: FencingToken): Promise<void> {
    if (!port.isCurrent(fence) || progressOf(fence).status !== 'passed') return;
    const [run, attempt] = [table.get(fence.runId), attempts.current(fence)];
    const [{ result }, wasChecked] = [attempt, applying(run, attempt).some(({ verifies }) => verifies)];
    if (result)
      port.finish(fence, completionOf(run, { ...attempt, result }, attempts.allOf(run.id), wasChecked));
  }

  return {
    activities: {
      readChecks: (fence) => step(fence, () => progressOf(fence)),
      runCheck: (fence, name) => step(fence, () => runCheck(fence, name)),
      askPerson: (fence, hold) =>
        step(fence, () => store.transaction(() => escalation.ask(fence, attempts.current(fence), hold))),
      completeRun,
    },
    commands: [
      handle(checksCommand, ({ target }, actor) => {
        const { id, project } = lookup.run(target, actor);
        return { project, runId: id, checks: attempts.outcomesOf(id) };
      }),
    ],
  };
}
