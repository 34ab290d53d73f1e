import * as z from 'zod';
import { endProcesses, findProcessesByEnv, isBelow } from '../../../../platform/processes.js';
import { pollFor } from '../../../../platform/waiting.js';
import { HalError } from '../../../../protocol/errors.js';
import type { Decision } from '../../../../protocol/requests/index.js';
import type { TranscriptEntry } from '../../../../protocol/turns.js';
import {
  type HarnessAsk,
  type HarnessEvent,
  type Prompt,
  SESSION_MARKER,
  type SessionAddress,
  type SessionEvent,
  type SessionSettings,
  type SessionState,
  type Todo,
} from '../../port.js';
import { idFromKey, splitModel } from '../names.js';
import { INTERRUPT_TIMEOUT_MS, pluginMissing } from '../responses.js';
import type { OpencodeConnection } from '../version-adapter.js';
import { type CallProgress, progressOfAll } from '../wind-down.js';
import type { OpencodeApi } from './api.js';
import { answerAsk, readAsks } from './asks.js';
import { requireUrlSafePath } from './directory.js';
import { followFrames, translateFrame } from './events.js';
import { isAnswering, SessionInfo } from './messages.js';
import { Models } from './models.js';
import {
  isBusy,
  readHistory,
  readMessages,
  readSessionState,
  readStatuses,
  storedAt,
} from './read-session.js';
import { readTodos, readTranscript } from './transcript.js';

const STORE_TIMEOUT_MS = 60_000;
const START_TIMEOUT_MS = 10_000;
const COMMAND_GRACE_MS = 1000;
/** The answer under way, and the prompts that have come since it began. */
const LAST_MESSAGES = 3;

/** One process of opencode 1. */
export class V1Connection implements OpencodeConnection {
  private readonly catalogue: Models;
  /** Prompted sessions whose turn has not started yet. */
  private readonly awaitingStart = new Set<string>();

  constructor(private readonly api: OpencodeApi) {
    this.catalogue = new Models(api);
  }

  async follow(listener: (event: HarnessEvent) => void): Promise<void> {
    await followFrames(this.api, (frame) => {
      for (const event of translateFrame(frame, this.catalogue.contextLimitOf)) {
        const hasStarted = event.kind === 'failure' || (event.kind === 'status' && event.busy);
        if (hasStarted) this.awaitingStart.delete(event.sessionId);
        listener(event);
      }
    });
  }

  async create(key: string, { directory, title, model, withheld }: SessionSettings): Promise<string> {
    const permission = withheld.map((tool) => ({ permission: tool, pattern: '*', action: 'deny' as const }));
    requireUrlSafePath(directory);
    const { api } = this;
    await this.catalogue.require(model, directory);
    await requirePlugin(api, directory);

    const sessions = await api.read(z.array(SessionInfo), (client, options) =>
      client.session.list({ directory, roots: true }, options),
    );
    const session =
      sessions.find(({ metadata }) => metadata?.halKey === key) ??
      (await api.read(SessionInfo, (client, options) =>
        client.session.create({ directory, title, permission, metadata: { halKey: key } }, options),
      ));
    return session.id;
  }

  async prompt(key: string, session: SessionAddress, prompt: Prompt): Promise<void> {
    const { api } = this;
    const messageID = idFromKey('msg', key);
    const request = {
      sessionID: session.id,
      directory: session.directory,
      messageID,
      model: prompt.model === null ? undefined : splitModel(prompt.model),
      parts: [{ id: idFromKey('prt', key), type: 'text' as const, text: prompt.text }],
    };

    this.awaitingStart.add(session.id);
    await api.read(z.unknown(), (client, options) => client.session.promptAsync(request, options));

    // opencode answers before it stores the prompt, and an abort does nothing until the turn has begun.
    if (!(await pollFor(() => storedAt(api, session, messageID), { timeoutMs: STORE_TIMEOUT_MS }))) {
      throw new HalError('harness_failed', 'opencode accepted a prompt, but did not store it.');
    }
    await pollFor(() => !this.awaitingStart.has(session.id) || isBusy(api, session), {
      timeoutMs: START_TIMEOUT_MS,
    });
    this.awaitingStart.delete(session.id);
  }

  async windDown({ id: rootId, directory }: SessionAddress, descendants: string[]): Promise<CallProgress> {
    const { api } = this;
    const statuses = await readStatuses(api, directory);
    const busy = [rootId, ...descendants].filter((id) => statuses.has(id));
    const progressOf = async (id: string): Promise<CallProgress> => {
      // It sleeps between two tries, and its parent waits for it.
      if (statuses.get(id) === 'retry') await this.interrupt({ id, directory });
      return isAnswering(await readMessages(api, { id, directory }, LAST_MESSAGES)) ? 'answering' : 'silent';
    };
    return progressOfAll(await Promise.all(busy.map(progressOf)));
  }

  /** What an earlier command has left running is no longer below opencode, and lives on. */
  async endCommands(sessionIds: string[]): Promise<void> {
    const commands = findProcessesByEnv(SESSION_MARKER, sessionIds).filter(({ pid }) =>
      isBelow(pid, this.api.process.pid),
    );
    await endProcesses(commands, COMMAND_GRACE_MS);
  }

  async interrupt({ id, directory }: SessionAddress): Promise<void> {
    await this.api.readIfPresent(
      z.unknown(),
      (client, options) => client.session.abort({ sessionID: id, directory }, options),
      INTERRUPT_TIMEOUT_MS,
    );
  }

  async inspect(session: SessionAddress, promptKeys: string[]): Promise<SessionState> {
    return readSessionState(this.api, session, promptKeys, this.catalogue.contextLimitOf);
  }

  async history(session: SessionAddress): Promise<SessionEvent[]> {
    await this.catalogue.load(session.directory);
    return readHistory(this.api, session, this.catalogue.contextLimitOf);
  }

  async asks({ directory }: SessionAddress): Promise<HarnessAsk[]> {
    return readAsks(this.api, directory);
  }

  async answer({ directory }: SessionAddress, askId: string, decision: Decision): Promise<void> {
    await answerAsk(this.api, directory, askId, decision);
  }

  async listUserSessions(start: number): ReturnType<OpencodeConnection['listUserSessions']> {
    const Listed = SessionInfo.extend({
      directory: z.string(),
      title: z.string(),
      time: z.object({ updated: z.number() }),
    });
    const sessions = await this.api.read(z.array(Listed), (client, options) =>
      client.experimental.session.list({ roots: true, start }, options),
    );
    return sessions
      .filter(({ metadata }) => !metadata?.halKey)
      .map(({ id, directory, title, time }) => ({ id, directory, title, updatedAt: time.updated }));
  }

  async release(directory: string): Promise<void> {
    await this.api.read(z.unknown(), (client, options) => client.instance.dispose({ directory }, options));
  }

  async models(directory: string): Promise<string[]> {
    return this.catalogue.load(directory);
  }

  async parentOf(sessionID: string): Promise<string | null> {
    const session = await this.api.readIfPresent(SessionInfo, (client, options) =>
      client.session.get({ sessionID }, options),
    );
    return session?.parentID ?? null;
  }

  async transcript(session: SessionAddress): Promise<TranscriptEntry[]> {
    return readTranscript(this.api, session);
  }

  async todos(session: SessionAddress): Promise<Todo[]> {
    return readTodos(this.api, session);
  }
}

async function requirePlugin(api: OpencodeApi, directory: string): Promise<void> {
  const tools = await api.read(z.array(z.string()), (client, options) =>
    client.tool.ids({ directory }, options),
  );
  if (!tools.includes('hal_report')) throw pluginMissing();
}
