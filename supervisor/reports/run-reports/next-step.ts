import { isFinal, type Run } from '../../../protocol/records/index.js';
import { plural } from '../../../protocol/text.js';

/** What a person should do about a run. Where there is a reason, the run's `detail` already says it. */
export function nextStepOf(
  run: Pick<
    Run,
    'id' | 'state' | 'reason' | 'detail' | 'verified' | 'parentId' | 'role' | 'result' | 'cautions'
  >,
): string {
  const { id, state, reason, detail, verified, parentId, role, result, cautions } = run;
  if (parentId !== null && isFinal(state)) return `Nothing to do: it worked for run ${parentId}.`;
  const [status, diff] = [`\`halctl status ${id}\``, `\`halctl diff ${id}\``];
  if (reason === 'checks_weakened') return `${detail} Judge that with ${diff}.`;
  if (reason === 'no_changes') return `It made no changes. Read what it says with ${status}.`;
  if (state === 'done' && role !== null && result !== null) return `Read its result with ${status}.`;
  const caution =
    cautions.length === 0 ? '' : ` Mind its ${plural(cautions.length, 'caution')} in ${status}.`;
  switch (state) {
    case 'done':
      return verified
        ? `Review it with ${diff}.${caution}`
        : `Nothing checked it: test it, and review it with ${diff}.${caution}`;
    case 'killed':
      return `${detail ?? 'It was killed.'} See what it left with ${diff}.`;
    case 'failed':
      return detail ?? `See why it failed with \`halctl logs --run ${id}\`.`;
    default:
      return detail ?? 'Nothing to do: it is still at work.';
  }
}
