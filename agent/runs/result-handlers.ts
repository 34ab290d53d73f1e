import { messageOf } from '../../protocol/errors.js';
import * as requests from '../../protocol/requests/index.js';
import { oneLine } from '../../protocol/text.js';
import { type RequestHandler, serve } from '../link/index.js';
import { originalCheckFiles } from '../repository/cautions/index.js';
import { commitTree, emptyTree, headCommit, ScratchIndex } from '../repository/git/index.js';
import { baselineOf, ignoredWorkIn, makeResult, type ResultPlace } from '../repository/results/index.js';
import type { RunHandlerDeps } from './deps.js';
import { isReadOnlyGuest } from './open-runs.js';
import { applyVerifyFixes } from './verify-fixes.js';

/** The requests that make a run's result, and run verify on exactly that. */
export function resultHandlers(deps: RunHandlerDeps): RequestHandler[] {
  const { runs, environments, ownership, copies, jobs, masker } = deps;

  function placeOf(run: requests.RunArgs): ResultPlace {
    const place = runs.admit(run);
    return { ...place, runId: run.runId, isReadOnlyGuest: isReadOnlyGuest(place) };
  }

  async function makeCommit(options: requests.CommitArgs): Promise<requests.CommitOutcome> {
    const place = placeOf(options);
    const message = options.message && masker.text(options.message);
    return makeResult(
      place,
      { ...options, message },
      { ownership, env: await environments.environmentOf(place) },
    );
  }

  /** Whether the directory matches the commit, apart from what `setup` and verify generate. */
  async function isCleanAt(place: ResultPlace, wanted: string): Promise<boolean> {
    const { head, own, personal, suspectedSecrets, skipped } = await ownership.peek(place);
    return (
      (head ?? wanted) === wanted && own.size + personal.length + suspectedSecrets.length + skipped.size === 0
    );
  }

  async function commitFor(
    place: ResultPlace,
    { commit: result, target, planBranch }: requests.VerifyArgs,
  ): Promise<string> {
    if (target === 'result') return result;
    const base = await baselineOf(place, result, planBranch);
    if (target === 'base' && base === null) throw new Error('the repository had no commit');
    if (target === 'base' && base !== null) return base;

    const from = base ?? (await emptyTree(place.directory));
    const originals = await originalCheckFiles({ ...place, from, to: result }, place.verify);
    const tree = await ScratchIndex.treeWith(place, result, originals);
    return commitTree(place.directory, tree, [result], 'The checks as the run found them');
  }

  async function directoryFor(place: ResultPlace, options: requests.VerifyArgs): Promise<string> {
    const { jobId, target } = options;
    const without = await ignoredWorkIn(place, place.ignored);
    if (
      target === 'result' &&
      (place.isReadOnlyGuest || (without.length === 0 && (await isCleanAt(place, options.commit))))
    )
      return place.directory;
    // The base's build must not write into the run's folders.
    const commit = await commitFor(place, options);
    return copies.make(jobId, place, {
      commit,
      without,
      mayShare: target !== 'base',
      takesFixes: options.takesFixes,
    });
  }

  return [
    serve(requests.commitResult, makeCommit),

    serve(requests.commitFixes, async ({ commit: verified, jobId, ...options }) => {
      const place = placeOf(options);
      if (jobId !== null && copies.takesFixes(jobId)) await applyVerifyFixes(deps, place, jobId);
      const isUnchanged =
        options.message === null ||
        (((await headCommit(place.directory)) ?? verified) === verified &&
          (await ownership.peek(place)).own.size === 0);
      return { fixed: isUnchanged ? null : await makeCommit(options) };
    }),

    serve(requests.startVerify, async (options) => {
      const { jobId, command, timeoutMs, stallMs } = options;
      const place = placeOf(options);
      const { runId, project } = place;
      if (jobs.has(jobId)) return { obstacle: null };
      try {
        const directory = await directoryFor(place, options);
        // Making the copy takes a while, in which the run may have been stopped.
        runs.admit(options);
        jobs.start({ id: jobId, runId, project, directory, command, timeoutMs, stallMs });
        return { obstacle: null };
      } catch (error) {
        await copies.remove(jobId);
        runs.admit(options);
        if (options.target === 'result') throw error;
        return { obstacle: oneLine(messageOf(error), 300) };
      }
    }),
  ];
}
