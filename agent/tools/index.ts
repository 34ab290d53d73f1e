import { attempt } from '../../platform/attempt.js';
import { readRecord } from '../../platform/files.js';
import { ToolEndpoint } from '../../protocol/tool-calls.js';
import type { RequestHandler } from '../link/index.js';
import type { RunHandlerDeps } from '../runs/index.js';
import { emitScriptEvent } from './emit.js';
import { ToolRelay } from './relay.js';
import { ToolServer } from './server.js';
import { answerCalls } from './tools.js';

/** Serves Hal's tools to sessions, and authorizes their tool calls by project permissions and role. */
export async function serveTools(endpointFile: string, deps: RunHandlerDeps): Promise<RequestHandler> {
  const { sessions, sink } = deps;
  sessions.noteUnrecorded(attempt(() => readRecord(endpointFile, ToolEndpoint))?.sessions ?? {});
  const server = new ToolServer(endpointFile);
  const relay = new ToolRelay(sink);
  const answer = answerCalls(deps, relay);
  await server.listen(async (call) => (call.kind === 'emit' ? emitScriptEvent(call, deps) : answer(call)));

  const publish = (): void => server.publish(sessions.policies());
  sessions.changes.on('opened', publish).on('closed', publish);
  publish();
  return relay.handler;
}
