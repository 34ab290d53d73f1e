import { HalError } from '../protocol/errors.js';
import { describeJobEnd, type JobEnd } from '../protocol/events/index.js';
import {
  beginRun,
  type BeginRunResult,
  type Checkout,
  type PushDestination,
  sendRun,
  SETUP_JOB,
  startJob,
} from '../protocol/requests/index.js';
import { isInspectOnly } from '../protocol/roles/role.js';
import { oneLine } from '../protocol/text.js';
import type { FencingToken } from '../protocol/temporal/index.js';
import type { LiveRuns, RunRequests } from './node-requests.js';

const SETUP_TIMEOUT_MS = 4 * 60 * 60 * 1000;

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
  runToEnd(name: string, start: (jobId: string) => Promise<unknown>): Promise<JobEnd | undefined>;
  runningOf(runId: string, prefix: string): string[];
}

export interface CheckoutActivities {
  beginRun(fence: FencingToken): Promise<{ needsSetup: boolean }>;
  /** Gives whether it has ended, and throws if it has failed. */
  runSetup(fence: FencingToken): Promise<boolean>;
  /** Gives the pushed ref, or null if the run stays. */
  sendRun(fence: FencingToken): Promise<string | null>;
}

export function checkoutActivities(
  runs: CheckoutRecords,
  jobs: JobRecords,
  requests: RunRequests,
): CheckoutActivities {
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
      return {
        needsSetup:
          beginning.worktree !== null && needsSetup && runs.commandsOf(run.project).setup !== undefined,
      };
    },

    async runSetup(fence) {
      const { id, project } = runs.current(fence);
      // Read here, as it may hold a secret, which must stay out of the workflow's history.
      const command = runs.commandsOf(project).setup;
      if (command === undefined) return true;
      const prefix = `${SETUP_JOB}${id}-${runs.checkoutOf(id).placement}-`;
      if (jobs.runningOf(id, prefix).length > 0) return false;

      // A person's `resume` has it run anew.
      const end = await jobs.runToEnd(prefix + fence.operatorActions, (jobId) =>
        requests.send(fence, startJob, jobId, { jobId, command, timeoutMs: SETUP_TIMEOUT_MS }),
      );
      if (!end || end.exitCode === 0) return end !== undefined;
      const output = oneLine(end.output.slice(-400), 400) || 'no output';
      throw new HalError('setup_failed', `\`${oneLine(command, 80)}\` ${describeJobEnd(end)}: ${output}.`);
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
