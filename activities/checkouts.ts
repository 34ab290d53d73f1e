import { HalError } from '../protocol/errors.js';
import { describeJobEnd, type JobEnd } from '../protocol/events/index.js';
import {
  type Beginning,
  beginRun,
  type Checkout,
  type Destination,
  sendRun,
  SETUP_JOB,
  startJob,
} from '../protocol/requests.js';
import { onlyLooks } from '../protocol/roles/role.js';
import { oneLine } from '../protocol/text.js';
import type { Basis } from '../protocol/workflows.js';
import type { LiveRun, LiveRuns, RunRequests } from './node-requests.js';

const SETUP_TIMEOUT_MS = 4 * 60 * 60 * 1000;
/** A job that is lost to a reboot is run again. */
const SETUP_ATTEMPTS = 3;

export interface Sending {
  commit: string;
  ref: string;
  branch: string | null;
}

export interface CheckoutRecords extends LiveRuns {
  checkoutOf(runId: string): Checkout;
  commandsOf(project: string): { setup?: string | undefined; teardown?: string | undefined };
  goalIdOf(runId: string): string | null;
  destinationOf(project: string): Destination;
  recordBeginning(runId: string, beginning: Beginning): void;
  /** Puts the run on the node that it is to move to. Gives false if a person has called the move off. */
  recordSending(runId: string, sending: Sending): boolean;
}

export interface JobRecords {
  endOf(jobId: string): JobEnd | undefined;
  runningOf(runId: string): string[];
}

export interface CheckoutActivities {
  /** After `preparing`, the end of the setup job is news. */
  beginRun(basis: Basis): Promise<'ready' | 'preparing'>;
  /** Gives the pushed ref, or null if the run stays. */
  sendRun(basis: Basis): Promise<string | null>;
}

export function checkoutActivities(
  runs: CheckoutRecords,
  jobs: JobRecords,
  requests: RunRequests,
): CheckoutActivities {
  async function setUp(run: LiveRun, placement: number, basis: Basis): Promise<'ready' | 'preparing'> {
    const command = runs.commandsOf(run.project).setup;
    if (command === undefined) return 'ready';
    if (jobs.runningOf(run.id).some((id) => id.startsWith(`${SETUP_JOB}${run.id}-${placement}-`)))
      return 'preparing';

    for (let attempt = 1; ; attempt++) {
      // A person's `resume` has it run anew.
      const jobId = `${SETUP_JOB}${run.id}-${placement}-${basis.touches}-${attempt}`;
      const end = jobs.endOf(jobId);
      if (!end)
        return requests
          .send(basis, startJob, jobId, { jobId, command, timeoutMs: SETUP_TIMEOUT_MS })
          .then(() => 'preparing');
      if (end.exitCode === 0) return 'ready';
      if ((end.outcome === 'lost' || end.outcome === 'cancelled') && attempt < SETUP_ATTEMPTS) continue;
      throw new HalError(
        'setup_failed',
        `\`${oneLine(command, 80)}\` ${describeJobEnd(end)}: ${oneLine(end.output.slice(-400), 400) || 'no output'}.`,
      );
    }
  }

  return {
    async beginRun(basis) {
      const run = runs.current(basis);
      const checkout = runs.checkoutOf(run.id);
      const needsSetup = run.verify !== null || !onlyLooks(run.role);
      const beginning = await requests.send(basis, beginRun, `begin/${checkout.placement}`, {
        project: run.project,
        checkout,
        verify: run.verify,
        teardown: (needsSetup && runs.commandsOf(run.project).teardown) || null,
        goalId: runs.goalIdOf(run.id),
      });
      runs.recordBeginning(runs.current(basis).id, beginning);
      return beginning.worktree !== null && needsSetup ? setUp(run, checkout.placement, basis) : 'ready';
    },

    async sendRun(basis) {
      const { project, sessionNumber } = runs.current(basis);
      const sending = await requests.send(
        basis,
        sendRun,
        `session/${sessionNumber}/send`,
        runs.destinationOf(project),
      );
      return runs.recordSending(runs.current(basis).id, sending) ? sending.ref : null;
    },
  };
}
