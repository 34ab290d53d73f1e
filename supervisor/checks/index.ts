import { type Check, type CheckActivities, checkActivities } from '../../activities/index.js';
import { checksCommand } from '../../protocol/commands/index.js';
import type { Capability } from '../capability.js';
import { type CommandHandler, handle } from '../commands/index.js';
import type { Store } from '../store/index.js';
import { AttemptTable } from './attempts.js';
import { verifyCheck, type VerifyNeeds } from './verify.js';

export { startVerifyJob } from './verify.js';

/** What a run's `done` has to pass. */
export class Checks implements Capability {
  readonly activities: CheckActivities;
  readonly commands: CommandHandler[];

  private readonly attempts: AttemptTable;

  constructor(
    needs: Omit<VerifyNeeds, 'attempts'> & { store: Store; firstChecks: Check[]; lastChecks: Check[] },
  ) {
    const { store, events, runs } = needs;
    const attempts = (this.attempts = new AttemptTable(store, events, runs));

    // In the order in which they run. The first that does not pass ends the attempt.
    const checks = [...needs.firstChecks, verifyCheck({ ...needs, attempts }), ...needs.lastChecks];
    this.activities = checkActivities({ runs: runs.port, requests: runs.requests, attempts, checks });
    this.commands = [
      handle(checksCommand, ({ target }, actor) => {
        const { id, project } = runs.directory.run(target, actor);
        return { project, runId: id, checks: attempts.outcomesOf(id) };
      }),
    ];
  }

  /** What the run's latest check has to tell the model, if it failed. */
  latestFeedback(runId: string): string | null {
    return this.attempts.latestFeedback(runId);
  }
}
