import type { Jobs } from '../jobs/index.js';
import type { CheckoutWatch } from '../runs/index.js';
import type { Sessions } from '../sessions/index.js';
import type { RequestHandler } from '../link/index.js';
import { type EmitPorts, passOn } from './emit.js';
import { ToolRelay } from './relay.js';
import { ToolServer } from './server.js';
import { answerCalls } from './tools.js';

/** Offers Hal's tools to sessions, and clears their calls against their project's permissions and their roles. */
export async function serveTools(
  endpointFile: string,
  ports: EmitPorts & { sessions: Sessions; jobs: Jobs; watch: CheckoutWatch },
): Promise<RequestHandler> {
  const { sessions, sink } = ports;
  const server = new ToolServer(endpointFile);
  const relay = new ToolRelay(sink);
  const answer = answerCalls(ports, relay);
  await server.listen(async (call) => (call.kind === 'emit' ? passOn(call, ports) : answer(call)));

  const publish = (): void => server.publish(sessions.terms());
  sessions.changes.on('opened', publish).on('closed', publish);
  publish();
  return relay.handler;
}
