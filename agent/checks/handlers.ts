import * as requests from '../../protocol/requests/index.js';
import type { Jobs } from '../jobs/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import { hasCommit } from '../repository/git/index.js';
import type { OwnershipTracker } from '../repository/ownership/index.js';
import { fetchedCommits } from '../repository/remotes/index.js';
import { baseOf, rollBack, snapshotHead } from '../repository/snapshots/index.js';
import type { OpenRuns } from '../runs/index.js';
import { scanForSecrets } from '../secrets/index.js';
import type { Sessions } from '../sessions/index.js';

/** The requests that scan a run's work for secrets, and roll it back. */
export function checkHandlers({
  runs,
  sessions,
  jobs,
  ownership,
}: {
  runs: OpenRuns;
  sessions: Sessions;
  jobs: Jobs;
  ownership: OwnershipTracker;
}): RequestHandler[] {
  return [
    serve(requests.scanRun, async ({ commit, allowed, ...run }) => {
      const { directory } = runs.admit(run);
      const start = requests.snapshotRef(run.runId, 'start');
      const base = (await hasCommit(directory, start)) ? await baseOf(directory, run.runId) : null;
      const isSnapshot = (await snapshotHead(directory, commit)) !== commit;
      return scanForSecrets({
        directory,
        commit,
        isSnapshot,
        known: [...(base ? [base] : []), ...(await fetchedCommits(directory))],
        foundAt: start,
        allowed,
      });
    }),

    serve(requests.rollBackRun, async ({ label, branch, ...run }) => {
      const place = runs.admit(run);
      const { runId } = run;
      await Promise.all([sessions.interruptAllOf(runId), jobs.cancel((job) => job.runId === runId)]);
      const holder = { ...place, runId };
      const { overrides } = await ownership.filesOf(holder);
      const commit = await rollBack(place, { runId, label, branch, overrides });
      await ownership.filesOf(holder, 'run');
      return { commit };
    }),
  ];
}
