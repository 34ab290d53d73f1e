import * as requests from '../../protocol/requests.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { Masker } from '../secrets/index.js';
import {
  addressOf,
  currentBranch,
  git,
  hasCommit,
  markCarried,
  missingWork,
  push,
  refuseSecrets,
  takeSnapshot,
} from '../workspace/index.js';
import { land, mergeBranch } from '../worktrees/index.js';
import type { OpenRuns } from './open-runs.js';

/** The requests that take a run's work elsewhere: to another node, or into its plan's branch. */
export function carryingHandlers(runs: OpenRuns, masker: Masker): RequestHandler[] {
  async function snapshotToSend(
    run: requests.ForRun & requests.Destination,
    label: string = 'outgoing',
  ): Promise<string> {
    const place = runs.admit(run);
    const ref = requests.snapshotRef(run.runId, label);
    await addressOf(place.directory, run.remote);
    await takeSnapshot(place, ref);
    const commit = await git(place.directory, ['rev-parse', ref]);
    await refuseSecrets(place, commit, run, masker);
    return commit;
  }

  return [
    serve(requests.examineMove, async (run) => {
      await snapshotToSend(run);
      return {};
    }),

    serve(requests.sendRun, async (run) => {
      const place = runs.admit(run);
      const commit = await snapshotToSend(run);
      // Named after its commit, so that a second try never has to replace what the first one pushed.
      const ref = requests.snapshotRef(run.runId, `move-${commit.slice(0, 12)}`);
      await push(place.directory, run.remote, commit, ref);
      await markCarried(place, commit);
      return { commit, ref, branch: await currentBranch(place.directory) };
    }),

    serve(requests.lendFiles, async ({ borrowerId, ...run }) => {
      const { directory } = runs.admit(run);
      const commit = await snapshotToSend(run, `for-${borrowerId}`);
      const ref = requests.snapshotRef(borrowerId, `lent-${commit.slice(0, 12)}`);
      await push(directory, run.remote, commit, ref);
      return { commit, ref, branch: null };
    }),

    serve(requests.returnWork, async ({ commit, ref, ...run }) => {
      const place = runs.admit(run);
      await refuseSecrets(place, commit, run, masker);
      await push(place.directory, run.remote, commit, ref);
      return {};
    }),

    serve(requests.findMissingWork, async ({ commit, others, ...run }) => {
      const place = runs.admit(run);
      const commits: string[] = [];
      for (const other of others) {
        const isThere =
          (await hasCommit(place.directory, other)) &&
          (await missingWork(place, other, { head: commit, files: commit })).length === 0;
        if (!isThere) commits.push(other);
      }
      return { commits };
    }),

    serve(requests.mergePlanBranch, ({ branch, commit, label, ...run }) =>
      mergeBranch(runs.admit(run), { branch, commit, keepAs: requests.snapshotRef(run.runId, label) }),
    ),

    serve(requests.landMerge, async ({ runId, epoch, ...merge }) => ({
      landed: await land(runs.admit({ runId, epoch }), merge),
    })),
  ];
}
