import { existsSync } from 'node:fs';
import { join, normalize } from 'node:path';
import * as requests from '../../protocol/requests/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import { succeeds } from '../repository/git/index.js';
import { fetchCommit } from '../repository/remotes/index.js';
import type { RunHandlerDeps } from '../runs/index.js';

/** Gates run in the project's checkout before the run locks it, so that a person can fix what they find. */
export function gateHandlers({ projects, runs, jobs }: RunHandlerDeps): RequestHandler[] {
  return [
    serve(requests.findMissingFiles, async ({ project, paths, milestone }) => {
      const { directory } = await projects.workspaceOf(project);
      const absent = paths.filter((path) => !existsSync(join(directory, path)));
      if (!milestone || absent.length === 0) return { paths: absent };

      // If the milestone cannot be fetched, its files count as missing.
      await fetchCommit(directory, milestone).catch(() => {});
      const comes = await Promise.all(
        absent.map((path) =>
          succeeds(directory, ['cat-file', '-e', `${milestone.commit}:${normalize(path)}`]),
        ),
      );
      return { paths: absent.filter((_path, index) => !comes[index]) };
    }),

    serve(requests.startGateJob, async ({ project, runId, jobId, command, timeoutMs }) => {
      const { directory } = await projects.workspaceOf(project);
      if (!runs.hasEnded(runId)) jobs.start({ id: jobId, runId, project, directory, command, timeoutMs });
      return {};
    }),
  ];
}
