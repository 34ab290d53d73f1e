import { randomUUID } from 'node:crypto';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { VERSION } from '../../platform/version.js';
import { runsCommand } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import type { Run } from '../../protocol/records.js';
import { oneLine } from '../../protocol/text.js';
import { Client } from '../client/client.js';
import type { Connection } from '../client/connection.js';
import { Failure } from '../failure.js';
import { Choices, type Defaults } from './choices.js';
import { EditorSession, SLASH_COMMANDS } from './session.js';
import { runOfSession } from './sessions-file.js';

const INTERNAL_ERROR = -32_603;
const LISTED_RUNS = 50;

/** An editor shows an error's message, so that has the fix too. */
async function explaining<Value>(work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    const { body } = Failure.from(error);
    throw new acp.RequestError(INTERNAL_ERROR, `${body.message} ${body.hint}`.trim(), { error: body });
  }
}

/** A file's own text, where the editor sends it: the run may be on a machine that does not have that file. */
function textOf(prompt: acp.ContentBlock[]): string {
  const texts = prompt.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return block.uri;
    if (block.type === 'resource' && 'text' in block.resource)
      return `\n${block.resource.uri}:\n\n${block.resource.text}\n`;
    throw new HalError('bad_request', 'A run takes only text.', 'Put the file in the project, and name it.');
  });
  return texts.join('').trim();
}

function listed({ id, project, node, state, goal, endedAt, createdAt }: Run, cwd: string): acp.SessionInfo {
  return {
    sessionId: id,
    cwd,
    title: oneLine(`${project} on ${node}, ${state}: ${goal ?? ''}`, 150),
    updatedAt: endedAt ?? createdAt,
  };
}

/** Serves one editor until it closes the pipe. Its runs go on. */
export async function serveEditor(connection: Connection, defaults: Defaults): Promise<void> {
  const client = new Client(connection);
  const sessions = new Map<string, EditorSession>();
  let takesForms = false;

  function sessionOf(id: string): EditorSession {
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
    const session = new EditorSession(await Choices.read(client, defaults, cwd), {
      client,
      editor,
      sessionId,
      takesForms,
    });
    sessions.get(sessionId)?.close();
    sessions.set(sessionId, session);
    // After the answer, as an editor drops the updates of a session that it does not know yet.
    setTimeout(
      () =>
        void session.voice.update({
          sessionUpdate: 'available_commands_update',
          availableCommands: SLASH_COMMANDS,
        }),
    );
    return session;
  }

  const { closed } = acp
    .agent({ name: 'hal-o-swarm' })
    .onRequest('initialize', ({ params }) => {
      takesForms = Boolean(params.clientCapabilities?.elicitation?.form);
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
      explaining(async () => {
        const sessionId = randomUUID();
        return { sessionId, configOptions: (await open(sessionId, params.cwd, editor)).choices.options };
      }),
    )
    .onRequest('session/load', ({ params: { sessionId, cwd }, client: editor }) =>
      explaining(async () => {
        const session = await open(sessionId, cwd, editor);
        await session.join(runOfSession(sessionId) ?? sessionId);
        return { configOptions: session.choices.options };
      }),
    )
    .onRequest('session/list', ({ params: { cwd, cursor } }) =>
      explaining(async () => {
        const { result } = await client.call(runsCommand, {
          project: defaults.project,
          after: cursor ?? undefined,
          limit: LISTED_RUNS,
        });
        return {
          sessions: result.items.map((run) => listed(run, cwd ?? process.cwd())),
          nextCursor: result.next,
        };
      }),
    )
    .onRequest('session/set_config_option', ({ params: { sessionId, configId, value } }) =>
      explaining(async () => ({
        configOptions: sessionOf(sessionId).choices.choose(configId, String(value)),
      })),
    )
    .onRequest('session/prompt', ({ params: { sessionId, prompt } }) =>
      explaining(async () => ({ stopReason: await sessionOf(sessionId).prompt(textOf(prompt)) })),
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
