import * as requests from '../../protocol/requests/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import { hasCommit } from '../repository/git/index.js';
import { fetchedCommits } from '../repository/remotes/index.js';
import { baseOf, rollBack, snapshotHead } from '../repository/snapshots/index.js';
import type { RunHandlerDeps } from '../runs/index.js';
import { scanForSecrets } from '../secrets/index.js';

/** The requests that scan a run's work for secrets, and roll it back. */
export function checkHandlers({ runs, sessions, jobs, ownership }: RunHandlerDeps): RequestHandler[] {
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
