import { type Check, checkActivities } from '../../activities/index.js';
import { checksCommand } from '../../protocol/commands/index.js';
import { type Capability, handle } from '../core/index.js';
import type { Runs } from '../runs/index.js';
import type { AttemptTable } from './attempts.js';
import { checkedRuns } from './outcome.js';

/** What a run's `done` has to pass, in the order of `checks`. The first that does not pass ends the attempt. */
export function createChecks(
  { runs, attempts }: { runs: Runs; attempts: AttemptTable },
  checks: Check[],
): Capability {
  return {
    activities: checkActivities({
      runs: checkedRuns(runs, attempts),
      requests: runs.requests,
      attempts,
      checks,
    }),
    commands: [
      handle(checksCommand, ({ target }, actor) => {
        const { id, project } = runs.lookup.run(target, actor);
        return { project, runId: id, checks: attempts.outcomesOf(id) };
      }),
    ],
  };
}
