import { isFinal, type Run } from '../../protocol/records.js';

/** What a person should do about a run. Where there is a reason, the run's `detail` already says it. */
export function nextStepOf(
  run: Pick<Run, 'id' | 'state' | 'detail' | 'verified' | 'parentId' | 'result'>,
): string {
  const { id, state, detail, verified, parentId, result } = run;
  if (parentId !== null && isFinal(state)) return `Nothing to do: it worked for run ${parentId}.`;
  if (state === 'done' && result !== null) return `Read its result with \`halctl status ${id}\`.`;
  const diff = `\`halctl diff ${id}\``;
  switch (state) {
    case 'done':
      return verified
        ? `Review it with ${diff}.`
        : `Nothing checked it: test it, and review it with ${diff}.`;
    case 'killed':
      return `${detail ?? 'It was killed.'} See what it left with ${diff}.`;
    case 'failed':
      return detail ?? `See why it failed with \`halctl logs --run ${id}\`.`;
    default:
      return detail ?? 'Nothing to do: it is still at work.';
  }
}
