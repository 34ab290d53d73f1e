import { attempt } from '../../platform/attempt.js';
import { readRecord } from '../../platform/files.js';
import { HalError } from '../../protocol/errors.js';
import { ENDPOINT_FILE, ToolEndpoint } from '../../protocol/tool-calls.js';
import type { RequestHandler } from '../link/index.js';
import type { RunHandlerDeps } from '../runs/index.js';
import type { Sandbox } from '../sandbox/index.js';
import { emitScriptEvent } from './emit.js';
import { ToolRelay } from './relay.js';
import { type Call, ToolServer } from './server.js';
import { signatureFor } from './sign.js';
import { answerCalls } from './tools.js';

/** Serves Hal's tools to sessions, and authorizes their tool calls by project permissions and role. */
export async function serveTools(endpointFile: string, deps: RunHandlerDeps): Promise<RequestHandler> {
  const { sessions, executor, sink } = deps;
  sessions.noteUnrecorded(attempt(() => readRecord(endpointFile, ToolEndpoint))?.sessions ?? {});
  const server = new ToolServer(endpointFile);
  const relay = new ToolRelay(sink);
  const answer = answerCalls(deps, relay);
  await server.listen(async (call, runId) => {
    const sandbox = executor.of(runId ?? null);
    if (runId !== undefined && !(sandbox && mayCall(call, sandbox, deps)))
      throw new HalError('forbidden', 'A sandbox may speak only for its own run.');
    if (call.kind === 'sign') return signatureFor(sandbox?.record.directory ?? '', call.commit);
    if (call.kind === 'emit') return emitScriptEvent(call, deps, sandbox?.record.project);
    return answer(call);
  });
  executor.setAgentPort(server.port);

  function publish(): void {
    const policies = sessions.policies();
    server.publish({
      ...policies,
      sandboxes: executor.all.map(({ folder, record: { runId, directory, readOnly } }) => ({
        runId,
        directory,
        readOnly,
        folder,
      })),
    });
    for (const sandbox of executor.all) {
      const { runId, directory } = sandbox.record;
      const guarded = policies.directories[directory]?.guarded ?? false;
      const policy = { instructions: null, variables: {}, readableFolders: [], guarded };
      const endpoint = {
        ...server.endpointOf(runId),
        directories: { [directory]: policy },
        roleInstructions: {},
      };
      sandbox.write(ENDPOINT_FILE, JSON.stringify(ToolEndpoint.parse(endpoint)));
    }
  }
  sessions.changes.on('opened', publish).on('closed', publish);
  executor.changes.on('changed', publish);
  publish();
  return relay.handler;
}

/** Only a harness that runs inside as a whole needs to call for its session from there. */
function mayCall(call: Call, { record }: Sandbox, { sessions, harnesses }: RunHandlerDeps): boolean {
  if (call.kind === 'emit' || call.kind === 'sign') return true;
  const session = sessions.ownerOf(call.sessionId)?.record;
  return session?.runId === record.runId && !harnesses.get(session.harness).offer.capabilities?.guardsTools;
}
