import { HalError } from '../../protocol/errors.js';
import * as requests from '../../protocol/requests.js';
import type { Harness } from '../harness/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { Masker } from '../secrets/index.js';
import {
  type Comparison,
  hasCommit,
  patchOfDiff,
  type Projects,
  sizeOfDiff,
  type Workspace,
  workTree,
} from '../workspace/index.js';
import { fitPatch, fitTranscript, ROOM_BYTES } from './fitting.js';

/** More than is sent, so that the masker sees all of a secret that lies across the cut. */
const PATCH_CHARACTERS = 2 * ROOM_BYTES;

export interface AccountParts {
  projects: Projects;
  /** A run has a place until it has ended and its last snapshot is taken. */
  runs: { placeOf(runId: string): Workspace | null };
  harness: Pick<Harness, 'transcript'>;
  masker: Masker;
}

/** The requests that only look at a run. They need no lock and no epoch, so they serve final runs too. */
export function accountHandlers({ projects, runs, harness, masker }: AccountParts): RequestHandler[] {
  async function comparisonOf({ project, runId, commit }: requests.ForDiff): Promise<Comparison> {
    const place = runs.placeOf(runId);
    const workspace = place ?? (await projects.workspaceOf(project));
    const { directory } = workspace;
    const existing = async (name: string): Promise<string> => {
      if (await hasCommit(directory, name)) return name;
      throw new HalError('no_snapshot', `Run ${runId} has no diff, as ${directory} does not have ${name}.`);
    };

    const from = await existing(requests.snapshotRef(runId, 'start'));
    if (commit === null && place) return { ...workspace, from, to: await workTree(workspace) };
    return { ...workspace, from, to: await existing(commit ?? requests.snapshotRef(runId, 'end')) };
  }

  return [
    serve(requests.readDiff, async (run) => {
      const comparison = await comparisonOf(run);
      const [size, patch] = await Promise.all([
        sizeOfDiff(comparison),
        patchOfDiff(comparison, PATCH_CHARACTERS),
      ]);
      return { size, ...fitPatch(patch, masker) };
    }),

    serve(requests.measureDiff, async (run) => sizeOfDiff(await comparisonOf(run))),

    serve(requests.readTranscript, async ({ project, sessionId, tail }) => {
      const { directory } = await projects.workspaceOf(project);
      const entries = await harness.transcript({ id: sessionId, directory });
      return fitTranscript(entries, tail, masker);
    }),
  ];
}
