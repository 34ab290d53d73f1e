import type { Jobs } from '../jobs/index.js';
import type { Sessions } from '../sessions/index.js';
import type { EventSink } from '../link/index.js';
import type { Projects } from '../workspace/index.js';
import { passOn } from './emit.js';
import { ToolServer } from './server.js';
import { answerCalls } from './tools.js';

/** Offers Hal's tools to sessions, and clears their calls against their project's permissions. */
export async function serveTools(
  endpointFile: string,
  { sessions, jobs, projects, sink }: { sessions: Sessions; jobs: Jobs; projects: Projects; sink: EventSink },
): Promise<void> {
  const server = new ToolServer(endpointFile);
  const answer = answerCalls(sessions, jobs);
  await server.listen(async (call) => (call.kind === 'emit' ? passOn(call, projects, sink) : answer(call)));

  const publish = (): void => server.publish(sessions.directories());
  sessions.changes.on('opened', publish);
  publish();
}
