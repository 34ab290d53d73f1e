import type { Jobs } from '../jobs/index.js';
import type { Sessions } from '../sessions/index.js';
import { ToolServer } from './server.js';
import { answerCalls } from './tools.js';

/** Offers Hal's tools to sessions, and clears their calls against their project's permissions. */
export async function serveTools(endpointFile: string, sessions: Sessions, jobs: Jobs): Promise<void> {
  const server = new ToolServer(endpointFile);
  await server.listen(answerCalls(sessions, jobs));

  const publish = (): void => server.publish(sessions.directories());
  sessions.changes.on('opened', publish);
  publish();
}
