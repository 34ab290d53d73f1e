import { examineProviders, readClock } from '../protocol/requests.js';
import type { Harness } from './harness/index.js';
import { type RequestHandler, serve } from './link/index.js';
import type { Projects } from './workspace/index.js';

/** What `doctor` asks of a node. */
export function healthHandlers(projects: Projects, harness: Harness): RequestHandler[] {
  return [
    serve(readClock, () => ({ now: Date.now() })),

    serve(examineProviders, async ({ project, models }) => {
      const offered = await harness.models((await projects.workspaceOf(project)).directory);
      return {
        providers: [...new Set(offered.map((model) => model.replace(/\/.*/s, '')))],
        missingModels: models.filter((model) => !offered.includes(model)),
      };
    }),
  ];
}
