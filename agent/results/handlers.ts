import { messageOf } from '../../protocol/errors.js';
import * as requests from '../../protocol/requests.js';
import { oneLine } from '../../protocol/text.js';
import { changedChecks } from '../account/index.js';
import type { Jobs } from '../jobs/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { Ownership } from '../ownership/index.js';
import { onlyVisits, type OpenRuns, type RunEnvironments } from '../runs/index.js';
import type { Masker } from '../secrets/index.js';
import { commitTree, emptyTree, headCommit, ScratchIndex } from '../workspace/index.js';
import { ignoredWorkIn } from './ignored-work.js';
import { baselineOf, makeResult, type ResultPlace } from './result.js';
import type { VerifyCopies } from './verify-copies.js';

export interface ResultParts {
  runs: OpenRuns;
  environments: RunEnvironments;
  ownership: Ownership;
  copies: VerifyCopies;
  jobs: Jobs;
  masker: Masker;
}

/** The requests that make a run's result, and run verify on exactly that. */
export function resultHandlers({
  runs,
  environments,
  ownership,
  copies,
  jobs,
  masker,
}: ResultParts): RequestHandler[] {
  function placeOf(run: requests.ForRun): ResultPlace {
    const place = runs.admit(run);
    return { ...place, runId: run.runId, isVisitor: onlyVisits(place) };
  }

  async function makeCommit(order: requests.ForCommit): Promise<requests.Committing> {
    const place = placeOf(order);
    const message = order.message && masker.text(order.message);
    return makeResult(place, { ...order, message }, { ownership, env: await environments.wholeOf(place) });
  }

  /** Whether the run's directory holds the commit and no more, but for what `setup` and verify make themselves. */
  async function standsAt(place: ResultPlace, wanted: string): Promise<boolean> {
    const { head, own, personal, withheld, skipped } = await ownership.peek(place);
    return (head ?? wanted) === wanted && own.size + personal.length + withheld.length + skipped.size === 0;
  }

  async function commitFor(
    place: ResultPlace,
    { commit: result, target, planBranch }: requests.ForVerify,
  ): Promise<string> {
    if (target === 'result') return result;
    const base = await baselineOf(place, result, planBranch);
    if (target === 'base' && base === null) throw new Error('the repository had no commit');
    if (target === 'base' && base !== null) return base;

    const from = base ?? (await emptyTree(place.directory));
    const originals = await changedChecks({ ...place, from, to: result }, place.verify);
    const tree = await ScratchIndex.empty(place, async (index) => {
      await index.resetTo(result);
      await index.put(originals);
      return index.tree();
    });
    return commitTree(place.directory, tree, [result], 'The checks as the run found them');
  }

  async function directoryFor(place: ResultPlace, order: requests.ForVerify): Promise<string> {
    const { jobId, target } = order;
    const without = await ignoredWorkIn(place, place.ignored);
    if (
      target === 'result' &&
      (place.isVisitor || (without.length === 0 && (await standsAt(place, order.commit))))
    )
      return place.directory;
    // The base's build must not write into the run's folders.
    const commit = await commitFor(place, order);
    return copies.make(jobId, place, {
      commit,
      without,
      mayShare: target !== 'base',
      takesFixes: order.takesFixes,
    });
  }

  return [
    serve(requests.commitResult, makeCommit),

    serve(requests.commitFixes, async ({ commit: verified, ...order }) => {
      const place = placeOf(order);
      const isUnchanged =
        order.message === null ||
        (((await headCommit(place.directory)) ?? verified) === verified &&
          (await ownership.peek(place)).own.size === 0);
      return { fixed: isUnchanged ? null : await makeCommit(order) };
    }),

    serve(requests.startVerify, async (order) => {
      const { jobId, command, timeoutMs, stallMs } = order;
      const place = placeOf(order);
      if (jobs.has(jobId)) return { obstacle: null };
      try {
        const directory = await directoryFor(place, order);
        // Making the copy takes a while, in which the run may have been stopped.
        runs.admit(order);
        jobs.start({
          id: jobId,
          runId: place.runId,
          project: place.project,
          directory,
          command,
          timeoutMs,
          stallMs,
        });
        return { obstacle: null };
      } catch (error) {
        await copies.remove(jobId);
        runs.admit(order);
        if (order.target === 'result') throw error;
        return { obstacle: oneLine(messageOf(error), 300) };
      }
    }),
  ];
}
