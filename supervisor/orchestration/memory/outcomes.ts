import type { CheckOutcome } from '../../../protocol/records/work.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import type { StoredRun } from '../../runs/index.js';

type Ended = Pick<StoredRun, 'state' | 'reason' | 'verified' | 'goal' | 'summary' | 'result'>;

function endingOf({ state, reason, verified }: Ended): string {
  if (reason === 'no_changes') return 'Done, with no changes.';
  if (reason === 'checks_weakened') return 'Done, but not verified: it changed its own checks.';
  if (state === 'done') return verified ? 'Done and verified.' : 'Done, but not verified.';
  if (reason === 'rolled_back') return 'Rejected and rolled back.';
  return `${state === 'killed' ? 'Killed' : 'Failed'}${reason === null ? '' : ` (${reason})`}.`;
}

/** A final run's memory entry. Only `topic` is indexed, as it lacks the words that all outcomes share. */
export function outcomeOf(run: Ended, lastCheck: CheckOutcome | undefined): { text: string; topic: string } {
  const objection = run.state !== 'done' && lastCheck?.passed === false ? lastCheck.summary : null;
  const parts = Object.entries({
    Goal: run.goal,
    Result: run.summary || run.result,
    'Last check': objection,
  }).flatMap(([label, value]) => (value ? { label, value: oneLine(value, 300) } : []));
  return {
    text: [endingOf(run), ...parts.map(({ label, value }) => `${label}: ${sentence(value)}`)].join(' '),
    topic: parts.map(({ value }) => value).join(' '),
  };
}
