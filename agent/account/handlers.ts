import { WorkAccount } from '../../protocol/records/account.js';
import * as requests from '../../protocol/requests.js';
import type { Harness } from '../harness/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import { patchOfDiff, sizeOfDiff } from '../workspace/index.js';
import { comparisonOf, type DiffParts } from './diffs.js';
import { fitPatch, fitTranscript, ROOM_BYTES } from './fitting.js';
import { accountOfWork } from './work.js';

/** More than is sent, so that the masker sees all of a secret that lies across the cut. */
const PATCH_CHARACTERS = 2 * ROOM_BYTES;

export interface AccountParts extends DiffParts {
  harness: Pick<Harness, 'transcript'>;
}

/** The requests that only look at a run. They need no lock and no epoch, so they serve final runs too. */
export function accountHandlers(parts: AccountParts): RequestHandler[] {
  const { projects, harness, masker } = parts;

  return [
    serve(requests.readDiff, async (run) => {
      const comparison = await comparisonOf(parts, run);
      const [size, patch] = await Promise.all([
        sizeOfDiff(comparison),
        patchOfDiff(comparison, PATCH_CHARACTERS),
      ]);
      return { size, ...fitPatch(patch, masker) };
    }),

    serve(requests.measureDiff, async (run) => sizeOfDiff(await comparisonOf(parts, run))),

    serve(requests.describeWork, async ({ verify, ...run }) =>
      WorkAccount.parse(masker.data(await accountOfWork(await comparisonOf(parts, run), verify))),
    ),

    serve(requests.readTranscript, async ({ project, sessionId, tail }) => {
      const { directory } = await projects.workspaceOf(project);
      const entries = await harness.transcript({ id: sessionId, directory });
      return fitTranscript(entries, tail, masker);
    }),
  ];
}
