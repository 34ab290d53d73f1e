import { runCautioned } from '../../protocol/events/index.js';
import { differences } from '../repository/git/index.js';
import type { RunWorkspace } from '../repository/ownership/index.js';
import { baseOf } from '../repository/snapshots/index.js';
import type { RunBasics } from './deps.js';

const CLASH =
  "Verify changes the result, but its fixes clash with a person's uncommitted changes, and are left out.";

/**
 * Brings the edits of a verify that passed in a copy to the run's directory, except to a person's files that the run
 * has not changed. After a failure the copy stays, so that `result.commitFixes` can try again.
 */
export async function applyVerifyFixes(
  { ownership, copies, sink }: RunBasics,
  run: RunWorkspace,
  jobId: string,
): Promise<void> {
  const { directory, runId, project } = run;
  const { personal, head } = await ownership.peek(run);
  const base = await baseOf(directory, runId);
  const changed = base && head ? await differences(run, base, head) : new Map();
  const spared = personal.filter((path) => !changed.has(path));

  await ownership.beginWrite(run, jobId, 'verify');
  try {
    if (!(await copies.applyFixes(jobId, run, spared)))
      sink.emit(runCautioned, { project, runId }, { caution: CLASH });
    await copies.remove(jobId);
  } finally {
    await ownership.endWrite(run, jobId, 'verify');
  }
}
