import { checkProviders, readClock } from '../../protocol/requests/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { RunHandlerDeps } from '../runs/index.js';

/** The requests of `halctl doctor`. */
export function doctorHandlers({ projects, harnesses }: RunHandlerDeps): RequestHandler[] {
  return [
    serve(readClock, () => ({ now: Date.now() })),

    serve(checkProviders, async ({ project, harness, models }) =>
      harnesses.get(harness).checkModels((await projects.workspaceOf(project)).directory, models),
    ),
  ];
}
