// What a run is committed with, and what it ends with once its checks have passed.
import { type CommitArgs, planBranch } from '../../protocol/requests/index.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import { oneLine, sentence } from '../../protocol/text.js';
import { type Change, hasOwnDiff, type StoredRun } from '../runs/index.js';
import type { CommittedAttempt } from './check.js';

const SUBJECT_CHARACTERS = 72;
const LATEST_CLAIMS = 2;

function commitMessageOf({ id, goal }: StoredRun): string {
  const subject = oneLine(
    goal?.replace(/^[\s#]+/, '').split('\n')[0] || 'Go on with the work',
    SUBJECT_CHARACTERS,
  );
  return `${subject}\n\nHal committed what run ${id} had left uncommitted.`;
}

export function commitArgsOf(run: StoredRun): Pick<CommitArgs, 'branch' | 'planBranch' | 'message'> {
  const message = hasOwnDiff(run) ? commitMessageOf(run) : null;
  return { branch: run.branch, planBranch: run.planId && planBranch(run.planId), message };
}

/** The first report tells of the work, and each later one only of a repair. */
function joinReports(claims: (string | null)[], separator: string): string | null {
  const [first, ...later] = new Set(claims.flatMap((claim) => claim || []));
  if (first === undefined || later.length === 0) return first ?? null;
  return [first, ...later.slice(-LATEST_CLAIMS)].map(sentence).join(separator);
}

function endOf(run: StoredRun, { result, doubt }: CommittedAttempt): NonNullable<Change['end']> {
  if (doubt !== null) return { state: 'done', reason: 'checks_weakened', detail: doubt };
  return { state: 'done', ...(result.isEmpty && hasOwnDiff(run) && { reason: 'no_changes' }) };
}

/** `reports` has what the session said with each done, oldest first. */
export function completionOf(
  run: StoredRun,
  attempt: CommittedAttempt,
  reports: { claim: string | null; account: string | null }[],
  wasChecked: boolean,
): Change {
  const end = endOf(run, attempt);
  // A run that cannot edit repeats its whole result in each report, so only the last counts.
  const told = reports.slice(keepsNotes(run.roleDefinition) ? 0 : -1);
  const [claims, accounts] = [
    told.map(({ claim }) => claim),
    told.map(({ claim, account }) => account ?? claim),
  ];
  const set = {
    resultCommit: attempt.result.commit,
    branch: attempt.result.branch,
    verified: wasChecked && end.reason === undefined,
    summary: joinReports(claims, ' Then: ') ?? run.summary,
    result: run.result && joinReports(accounts, '\n\nThen: '),
    moveTo: null,
  };
  return { set, end };
}
