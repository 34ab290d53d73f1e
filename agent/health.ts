import { examineProviders, readClock } from '../protocol/requests.js';
import type { Harnesses } from './harness/index.js';
import { type RequestHandler, serve } from './link/index.js';
import type { Projects } from './workspace/index.js';

/** What `doctor` asks of a node. */
export function healthHandlers(projects: Projects, harnesses: Harnesses): RequestHandler[] {
  return [
    serve(readClock, () => ({ now: Date.now() })),

    serve(examineProviders, async ({ project, harness, models }) =>
      harnesses.get(harness).examineModels((await projects.workspaceOf(project)).directory, models),
    ),
  ];
}
