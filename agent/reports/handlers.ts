import * as requests from '../../protocol/requests/index.js';
import { WorkSummary } from '../../protocol/records/work.js';
import type { Harness } from '../harness/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import { patchOfDiff, sizeOfDiff } from '../repository/git/index.js';
import { comparisonOf, type DiffDeps } from './diffs.js';
import { MAX_PAYLOAD_BYTES, truncatePatch, truncateTranscript } from './truncate.js';
import { summarizeWork } from './work-summary.js';

/** Twice what is sent, so that the masker sees the whole of a secret that crosses the cut. */
const PATCH_CHARACTERS = 2 * MAX_PAYLOAD_BYTES;

export interface ReportDeps extends DiffDeps {
  harness: Pick<Harness, 'transcript'>;
}

/** Read-only requests about a run. They take no lock and check no epoch, so they work on ended runs too. */
export function reportHandlers(deps: ReportDeps): RequestHandler[] {
  const { projects, harness, masker } = deps;

  return [
    serve(requests.readDiff, async (run) => {
      const comparison = await comparisonOf(deps, run);
      const [size, patch] = await Promise.all([
        sizeOfDiff(comparison),
        patchOfDiff(comparison, PATCH_CHARACTERS),
      ]);
      return { size, ...truncatePatch(patch, masker) };
    }),

    serve(requests.measureDiff, async (run) => sizeOfDiff(await comparisonOf(deps, run))),

    serve(requests.describeWork, async ({ verify, ...run }) =>
      WorkSummary.parse(masker.data(await summarizeWork(await comparisonOf(deps, run), verify))),
    ),

    serve(requests.readTranscript, async ({ project, sessionId, tail }) => {
      const { directory } = await projects.workspaceOf(project);
      const entries = await harness.transcript({ id: sessionId, directory });
      return truncateTranscript(entries, tail, masker);
    }),
  ];
}
