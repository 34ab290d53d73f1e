import type { Jobs } from '../jobs/index.js';
import type { Sessions } from '../sessions/index.js';
import type { EventSink, RequestHandler } from '../link/index.js';
import type { Projects } from '../workspace/index.js';
import { passOn } from './emit.js';
import { ToolRelay } from './relay.js';
import { ToolServer } from './server.js';
import { answerCalls } from './tools.js';

/** Offers Hal's tools to sessions, and clears their calls against their project's permissions and their roles. */
export async function serveTools(
  endpointFile: string,
  { sessions, jobs, projects, sink }: { sessions: Sessions; jobs: Jobs; projects: Projects; sink: EventSink },
): Promise<RequestHandler> {
  const server = new ToolServer(endpointFile);
  const relay = new ToolRelay(sink);
  const answer = answerCalls(sessions, jobs, relay);
  await server.listen(async (call) => (call.kind === 'emit' ? passOn(call, projects, sink) : answer(call)));

  const publish = (): void => server.publish(sessions.terms());
  sessions.changes.on('opened', publish);
  publish();
  return relay.handler;
}
