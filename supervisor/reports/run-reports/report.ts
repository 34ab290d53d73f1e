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
import type { AttemptTable, ReviewTable } from '../../checks/index.js';
import { type CommandHandler, handleAfter } from '../../core/index.js';
import type { JobOutline, Jobs, NodeQuestions } from '../../nodes/index.js';
import { type ApprovalInbox, onlyVisits, type Runs, type StoredRun } from '../../runs/index.js';
import { ANSWER_LIMIT_MS, forDiff } from './judging.js';
import { markdownOf } from './markdown.js';
import type { Tally } from './tally.js';

const MOST_JOBS = 100;

const PURPOSES: [prefix: string, JobOutcome['purpose']][] = [
  [GATE_JOB, 'gate'],
  [SETUP_JOB, 'setup'],
  [TEARDOWN_JOB, 'teardown'],
  [`${VERIFY_JOB}base-`, 'verify_base'],
  [`${VERIFY_JOB}original_checks-`, 'verify_original'],
  [VERIFY_JOB, 'verify'],
  [MERGE_JOB, 'verify'],
];

export interface ReportDeps {
  runs: Runs;
  jobs: Jobs;
  attempts: AttemptTable;
  reviews: ReviewTable;
  inbox: ApprovalInbox;
  questions: NodeQuestions;
  tally: Tally;
}

function outcomeOf({ id, ...job }: JobOutline): JobOutcome {
  return { purpose: PURPOSES.find(([prefix]) => id.startsWith(prefix))?.[1] ?? 'session', ...job };
}

export function reportHandler({
  runs,
  jobs,
  attempts,
  reviews,
  inbox,
  questions,
  tally,
}: ReportDeps): CommandHandler {
  /** The rest of the evidence is worth having without it, and the report says that it is missing. */
  async function workOf(run: StoredRun): Promise<WorkSummary | null> {
    if (onlyVisits(run) || run.baseTree === null) return null;
    const args = { ...forDiff(run), verify: run.verify };
    return (
      tally.workOf(run.id) ?? questions.ask(run.nodeId, describeWork, args, ANSWER_LIMIT_MS).catch(() => null)
    );
  }

  function evidenceOf(runId: string, work: WorkSummary | null): Evidence {
    return {
      run: runs.lookup.recordOf(runId),
      work,
      jobs: jobs.newestOf(runId, MOST_JOBS).map(outcomeOf),
      checks: attempts.outcomesOf(runId).toReversed(),
      reviews: reviews.of(runId).map((review) => ReviewVerdict.parse(review)),
      interventions: tally.interventionsOf(runId),
      messages: runs.messages.fromPeople(runId),
      decisions: inbox.table
        .allOf(runId)
        .map(({ kind, subject, state, decidedBy }) => ({ kind, subject, state, decidedBy })),
    };
  }

  return handleAfter(reportCommand, async ({ target }, actor) => {
    const run = runs.lookup.run(target, actor);
    const work = await workOf(run);
    return () => {
      const evidence = evidenceOf(run.id, work);
      return { ...evidence, markdown: markdownOf(evidence) };
    };
  });
}
