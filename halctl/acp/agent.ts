import { randomUUID } from 'node:crypto';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { VERSION } from '../../platform/version.js';
import { runsCommand } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import type { Run } from '../../protocol/records/index.js';
import { oneLine } from '../../protocol/text.js';
import { Client } from '../client/client.js';
import type { Connection } from '../client/connection.js';
import { CommandError } from '../errors.js';
import { RunOptions, type RunDefaults } from './run-options.js';
import { EditorSession, SLASH_COMMANDS } from './session.js';
import { loadRunId } from './session-store.js';

const INTERNAL_ERROR = -32_603;
const SESSION_PAGE_SIZE = 50;

/** Turns a failure into an ACP error. Editors show only the message, so the hint is appended to it. */
async function withAcpErrors<Value>(work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    const { body } = CommandError.from(error);
    throw new acp.RequestError(INTERNAL_ERROR, `${body.message} ${body.hint}`.trim(), { error: body });
  }
}

/** Inlines the files that the editor embeds, because the run may be on a machine that does not have them. */
function promptText(prompt: acp.ContentBlock[]): string {
  const texts = prompt.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return block.uri;
    if (block.type === 'resource' && 'text' in block.resource)
      return `\n${block.resource.uri}:\n\n${block.resource.text}\n`;
    throw new HalError('bad_request', 'A run takes only text.', 'Put the file in the project, and name it.');
  });
  return texts.join('').trim();
}

function toListItem(
  { id, project, node, state, goal, endedAt, createdAt }: Run,
  cwd: string,
): acp.SessionInfo {
  return {
    sessionId: id,
    cwd,
    title: oneLine(`${project} on ${node}, ${state}: ${goal ?? ''}`, 150),
    updatedAt: endedAt ?? createdAt,
  };
}

/** Serves the Agent Client Protocol (ACP) on stdin and stdout until the editor disconnects. Runs keep going. */
export async function serveEditor(connection: Connection, defaults: RunDefaults): Promise<void> {
  const client = new Client(connection);
  const sessions = new Map<string, EditorSession>();
  let supportsForms = false;

  function requireSession(id: string): EditorSession {
    const session = sessions.get(id);
    if (!session)
      throw new HalError(
        'unknown_target',
        `This editor has not opened the session ${id}.`,
        'Open a new one.',
      );
    return session;
  }

  async function open(sessionId: string, cwd: string, editor: acp.AgentContext): Promise<EditorSession> {
    const session = new EditorSession(await RunOptions.load(client, defaults, cwd), {
      client,
      editor,
      sessionId,
      supportsForms,
    });
    sessions.get(sessionId)?.close();
    sessions.set(sessionId, session);
    // Deferred until the response is sent: editors drop updates for a session that they do not know yet.
    setTimeout(
      () =>
        void session.notifier.sendUpdate({
          sessionUpdate: 'available_commands_update',
          availableCommands: SLASH_COMMANDS,
        }),
    );
    return session;
  }

  const { closed } = acp
    .agent({ name: 'hal-o-swarm' })
    .onRequest('initialize', ({ params }) => {
      supportsForms = Boolean(params.clientCapabilities?.elicitation?.form);
      return {
        protocolVersion: acp.PROTOCOL_VERSION,
        agentInfo: { name: 'hal-o-swarm', title: 'Hal-o-swarm', version: VERSION },
        agentCapabilities: {
          loadSession: true,
          promptCapabilities: { embeddedContext: true },
          sessionCapabilities: { list: {}, close: {} },
        },
      };
    })
    .onRequest('session/new', ({ params, client: editor }) =>
      withAcpErrors(async () => {
        const sessionId = randomUUID();
        return { sessionId, configOptions: (await open(sessionId, params.cwd, editor)).runOptions.config };
      }),
    )
    .onRequest('session/load', ({ params: { sessionId, cwd }, client: editor }) =>
      withAcpErrors(async () => {
        const session = await open(sessionId, cwd, editor);
        await session.join(loadRunId(sessionId) ?? sessionId);
        return { configOptions: session.runOptions.config };
      }),
    )
    .onRequest('session/list', ({ params: { cwd, cursor } }) =>
      withAcpErrors(async () => {
        const { result } = await client.call(runsCommand, {
          project: defaults.project,
          after: cursor ?? undefined,
          limit: SESSION_PAGE_SIZE,
        });
        return {
          sessions: result.items.map((run) => toListItem(run, cwd ?? process.cwd())),
          nextCursor: result.next,
        };
      }),
    )
    .onRequest('session/set_config_option', ({ params: { sessionId, configId, value } }) =>
      withAcpErrors(async () => ({
        configOptions: requireSession(sessionId).runOptions.set(configId, String(value)),
      })),
    )
    .onRequest('session/prompt', ({ params: { sessionId, prompt } }) =>
      withAcpErrors(async () => ({ stopReason: await requireSession(sessionId).prompt(promptText(prompt)) })),
    )
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancel())
    .onRequest('session/close', ({ params: { sessionId } }) => {
      sessions.get(sessionId)?.close();
      sessions.delete(sessionId);
      return {};
    })
    .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));

  await closed;
  for (const session of sessions.values()) session.close();
}
