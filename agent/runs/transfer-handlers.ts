import { HalError } from '../../protocol/errors.js';
import * as requests from '../../protocol/requests/index.js';
import { listTruncated } from '../../protocol/text.js';
import { type RequestHandler, serve } from '../link/index.js';
import { currentBranch, describeSkipped, hasCommit } from '../repository/git/index.js';
import { guardPush, push, remoteUrlOf } from '../repository/remotes/index.js';
import { markTransferred, missingWork, takeSnapshot } from '../repository/snapshots/index.js';
import { land, mergeBranch } from '../repository/worktrees/index.js';
import type { RunHandlerDeps } from './deps.js';
import { isReadOnlyGuest } from './open-runs.js';

/** The requests that take a run's work elsewhere: to another node, or into its plan's branch. */
export function transferHandlers({ runs, ownership, environments }: RunHandlerDeps): RequestHandler[] {
  /** Snapshots the run's files and notes. A person's changes stay on this machine. */
  async function snapshotToSend(
    run: requests.RunArgs & requests.PushDestination,
    label: string = 'outgoing',
  ): Promise<string> {
    const place = { ...runs.admit(run), runId: run.runId };
    const { directory } = place;
    await remoteUrlOf(directory, run.remote);
    const { overrides, mixed, suspectedSecrets, skipped } = await (isReadOnlyGuest(place)
      ? ownership.filesForGuest(place)
      : ownership.peek(place));
    if (mixed.length > 0)
      throw new HalError(
        'personal_content',
        `The run's changes to ${listTruncated(mixed)} cannot be told from a person's uncommitted ones, so nothing is pushed.`,
        'Commit those files yourself, or let the run finish where it is.',
      );
    if (suspectedSecrets.length > 0)
      throw new HalError(
        'looks_secret',
        `Untracked files in ${directory} look like secrets, so nothing is pushed: ${listTruncated(suspectedSecrets)}.`,
        'Have git ignore them, or commit them if they are no secrets.',
      );
    if (skipped.size > 0 && label === 'outgoing')
      throw new HalError(
        'checkout_failed',
        `A move would leave behind ${listTruncated(describeSkipped(skipped))}.`,
        'Commit that, or have git ignore it.',
      );

    const { commit } = await takeSnapshot(place, requests.snapshotRef(run.runId, label), overrides);
    await guardPush(place, commit, run);
    return commit;
  }

  return [
    serve(requests.checkMove, async (run) => {
      await snapshotToSend(run);
      return {};
    }),

    serve(requests.sendRun, async (run) => {
      const place = runs.admit(run);
      const commit = await snapshotToSend(run);
      // Named after its commit, so that a second try never has to replace what the first one pushed.
      const ref = requests.snapshotRef(run.runId, `move-${commit.slice(0, 12)}`);
      await push(place.directory, run.remote, commit, ref);
      await markTransferred(place, commit);
      return { commit, ref, branch: await currentBranch(place.directory) };
    }),

    serve(requests.pushSnapshotForChild, async ({ borrowerId, ...run }) => {
      const { directory } = runs.admit(run);
      const commit = await snapshotToSend(run, `for-${borrowerId}`);
      const ref = requests.snapshotRef(borrowerId, `lent-${commit.slice(0, 12)}`);
      await push(directory, run.remote, commit, ref);
      return { commit, ref, branch: null };
    }),

    serve(requests.pushChildResult, async ({ commit, ref, ...run }) => {
      const place = runs.admit(run);
      await guardPush(place, commit, run);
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

    serve(requests.mergePlanBranch, async ({ branch, commit, ...run }) => {
      const place = { ...runs.admit(run), runId: run.runId };
      const merge = await mergeBranch(place, {
        branch,
        commit,
        env: await environments.environmentOf(place),
      });
      await ownership.filesOf(place);
      return merge;
    }),

    serve(requests.landMerge, async ({ runId, epoch, ...merge }) => ({
      landed: await land(runs.admit({ runId, epoch }), merge),
    })),
  ];
}
