import { checkProviders, readClock } from '../../protocol/requests/index.js';
import type { HarnessRegistry } from '../harness/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { Projects } from '../repository/projects.js';

/** The requests of `halctl doctor`. */
export function doctorHandlers(projects: Projects, harnesses: HarnessRegistry): RequestHandler[] {
  return [
    serve(readClock, () => ({ now: Date.now() })),

    serve(checkProviders, async ({ project, harness, models }) =>
      harnesses.get(harness).checkModels((await projects.workspaceOf(project)).directory, models),
    ),
  ];
}
