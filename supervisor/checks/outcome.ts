// What a run is committed with, and what it ends with once its checks have passed.
import type { CheckedRuns, CommittedAttempt } from '../../activities/index.js';
import { planBranch } from '../../protocol/requests/index.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import { oneLine, sentence } from '../../protocol/text.js';
import { type Change, hasOwnDiff, roleOf, type RunRow, type Runs } from '../runs/index.js';
import type { AttemptTable } from './attempts.js';

const SUBJECT_CHARACTERS = 72;
const LATEST_CLAIMS = 2;

function commitMessageOf({ id, goal }: RunRow): string {
  const subject = oneLine(
    goal?.replace(/^[\s#]+/, '').split('\n')[0] || 'Go on with the work',
    SUBJECT_CHARACTERS,
  );
  return `${subject}\n\nHal committed what run ${id} had left uncommitted.`;
}

export function commitOrderOf(run: RunRow): ReturnType<CheckedRuns['commitOrderOf']> {
  const message = hasOwnDiff(run) ? commitMessageOf(run) : null;
  return { branch: run.branch, planBranch: run.plan_id && planBranch(run.plan_id), message };
}

/** The first report tells of the work, and each later one only of a repair. */
function wholeOf(claims: (string | null)[], separator: string): string | null {
  const [first, ...later] = new Set(claims.flatMap((claim) => claim || []));
  if (first === undefined || later.length === 0) return first ?? null;
  return [first, ...later.slice(-LATEST_CLAIMS)].map(sentence).join(separator);
}

function endOf(run: RunRow, { result, doubt }: CommittedAttempt): NonNullable<Change['end']> {
  if (doubt !== null) return { state: 'done', reason: 'checks_weakened', detail: doubt };
  return { state: 'done', ...(result.isEmpty && hasOwnDiff(run) && { reason: 'no_changes' }) };
}

export function checkedRuns({ table, port }: Runs, attempts: AttemptTable): CheckedRuns {
  return {
    current: (fence) => port.current(fence),
    showVerifying: (fence) => port.showVerifying(fence),
    commitOrderOf: (runId) => commitOrderOf(table.get(runId)),

    complete(fence, attempt, wasChecked) {
      const run = table.get(fence.runId);
      const end = endOf(run, attempt);
      // One that cannot edit gives its whole result each time.
      const claims = attempts.claimsOf(run.id).slice(keepsNotes(roleOf(run)) ? 0 : -1);
      const set = {
        result_commit: attempt.result.commit,
        branch: attempt.result.branch,
        verified: Number(wasChecked && end.reason === undefined),
        summary:
          wholeOf(
            claims.map(({ summary }) => summary),
            ' Then: ',
          ) ?? run.summary,
        result:
          run.result &&
          wholeOf(
            claims.map(({ summary, account }) => account ?? summary),
            '\n\nThen: ',
          ),
        move_to: null,
      };
      port.finish(fence, { set, end });
    },
  };
}
