import { reportCommand } from '../../../protocol/commands/index.js';
import { type Evidence, type JobOutcome, ReviewVerdict } from '../../../protocol/records/evidence.js';
import type { WorkSummary } from '../../../protocol/records/work.js';
import {
  describeWork,
  GATE_JOB,
  MERGE_JOB,
  SETUP_JOB,
  TEARDOWN_JOB,
  VERIFY_JOB,
} from '../../../protocol/requests/index.js';
import type { CheckServices } from '../../checks/index.js';
import { type CommandHandler, prepareThenHandle } from '../../core/index.js';
import { type JobOutline, REPORTED_JOBS } from '../../nodes/index.js';
import { onlyVisits, type StoredRun } from '../../runs/index.js';
import { markdownOf } from './markdown.js';
import type { RunStatistics } from './statistics.js';
import { ANSWER_LIMIT_MS, diffArgsOf } from './transcript-and-diff.js';

const PURPOSES: [prefix: string, JobOutcome['purpose']][] = [
  [GATE_JOB, 'gate'],
  [SETUP_JOB, 'setup'],
  [TEARDOWN_JOB, 'teardown'],
  [`${VERIFY_JOB}base-`, 'verify_base'],
  [`${VERIFY_JOB}original_checks-`, 'verify_original'],
  [VERIFY_JOB, 'verify'],
  [MERGE_JOB, 'verify'],
];

function outcomeOf({ id, ...job }: JobOutline): JobOutcome {
  return { purpose: PURPOSES.find(([prefix]) => id.startsWith(prefix))?.[1] ?? 'session', ...job };
}

export function reportHandler(deps: CheckServices, statistics: RunStatistics): CommandHandler {
  const { runs, jobs, attempts, reviews, inbox, questions } = deps;

  /** Null if the node cannot be asked. The report is still useful then, and says what is missing. */
  async function workOf(run: StoredRun): Promise<WorkSummary | null> {
    if (onlyVisits(run) || run.baseTree === null) return null;
    const args = { ...diffArgsOf(run), verify: run.verify };
    return (
      statistics.workOf(run.id) ??
      questions.ask(run.nodeId, describeWork, args, ANSWER_LIMIT_MS).catch(() => null)
    );
  }

  function evidenceOf(runId: string, work: WorkSummary | null): Evidence {
    return {
      run: runs.lookup.recordOf(runId),
      work,
      jobs: jobs.newestOf(runId, REPORTED_JOBS).map(outcomeOf),
      checks: attempts.outcomesOf(runId).toReversed(),
      reviews: reviews.table.of(runId).map((review) => ReviewVerdict.parse(review)),
      interventions: statistics.interventionsOf(runId),
      messages: runs.messages.fromPeople(runId),
      decisions: inbox.table
        .allOf(runId)
        .map(({ kind, subject, state, decidedBy }) => ({ kind, subject, state, decidedBy })),
    };
  }

  return prepareThenHandle(reportCommand, async ({ target }, actor) => {
    const run = runs.lookup.run(target, actor);
    const work = await workOf(run);
    return () => {
      const evidence = evidenceOf(run.id, work);
      return { ...evidence, markdown: markdownOf(evidence) };
    };
  });
}
