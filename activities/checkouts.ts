import { HalError } from '../protocol/errors.js';
import { describeJobEnd, type JobEnd } from '../protocol/events/index.js';
import {
  type BeginRunResult,
  beginRun,
  type Checkout,
  type PushDestination,
  sendRun,
  SETUP_JOB,
  startJob,
} from '../protocol/requests/index.js';
import { isInspectOnly } from '../protocol/roles/role.js';
import { oneLine } from '../protocol/text.js';
import type { FencingToken } from '../protocol/workflows/index.js';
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
  destinationOf(project: string): PushDestination;
  recordBeginning(runId: string, beginning: BeginRunResult): void;
  /** Puts the run on the node that it is to move to. Gives false if a person has called the move off. */
  recordSending(runId: string, sending: Sending): boolean;
}

export interface JobRecords {
  endOf(jobId: string): JobEnd | undefined;
  runningOf(runId: string): string[];
}

export interface CheckoutActivities {
  /** After `preparing`, the end of the setup job is news. */
  beginRun(fence: FencingToken): Promise<'ready' | 'preparing'>;
  /** Gives the pushed ref, or null if the run stays. */
  sendRun(fence: FencingToken): Promise<string | null>;
}

export function checkoutActivities(
  runs: CheckoutRecords,
  jobs: JobRecords,
  requests: RunRequests,
): CheckoutActivities {
  async function setUp(run: LiveRun, placement: number, fence: FencingToken): Promise<'ready' | 'preparing'> {
    const command = runs.commandsOf(run.project).setup;
    if (command === undefined) return 'ready';
    if (jobs.runningOf(run.id).some((id) => id.startsWith(`${SETUP_JOB}${run.id}-${placement}-`)))
      return 'preparing';

    for (let attempt = 1; ; attempt++) {
      // A person's `resume` has it run anew.
      const jobId = `${SETUP_JOB}${run.id}-${placement}-${fence.touches}-${attempt}`;
      const end = jobs.endOf(jobId);
      if (!end)
        return requests
          .send(fence, startJob, jobId, { jobId, command, timeoutMs: SETUP_TIMEOUT_MS })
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
    async beginRun(fence) {
      const run = runs.current(fence);
      const checkout = runs.checkoutOf(run.id);
      const needsSetup = run.verify !== null || !isInspectOnly(run.role);
      const beginning = await requests.send(fence, beginRun, `begin/${checkout.placement}`, {
        project: run.project,
        checkout,
        verify: run.verify,
        teardown: (needsSetup && runs.commandsOf(run.project).teardown) || null,
        goalId: runs.goalIdOf(run.id),
      });
      runs.recordBeginning(runs.current(fence).id, beginning);
      return beginning.worktree !== null && needsSetup ? setUp(run, checkout.placement, fence) : 'ready';
    },

    async sendRun(fence) {
      const { project, sessionNumber } = runs.current(fence);
      const sending = await requests.send(
        fence,
        sendRun,
        `session/${sessionNumber}/send`,
        runs.destinationOf(project),
      );
      return runs.recordSending(runs.current(fence).id, sending) ? sending.ref : null;
    },
  };
}
