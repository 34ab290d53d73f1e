import * as z from 'zod';
import { pollFor } from '../../../../platform/waiting.js';
import { SHELL_TOOL } from '../../../../protocol/permissions/rules.js';
import type { Decision } from '../../../../protocol/requests/index.js';
import type { TranscriptEntry } from '../../../../protocol/turns.js';
import type {
  HarnessAsk,
  HarnessEvent,
  Prompt,
  SessionAddress,
  SessionEvent,
  SessionSettings,
  SessionState,
  Todo,
} from '../../port.js';
import { idFromKey, splitModel, unknownModel } from '../names.js';
import { INTERRUPT_TIMEOUT_MS, pluginMissing } from '../responses.js';
import type { OpencodeConnection } from '../version-adapter.js';
import { type CallProgress, progressOfAll } from '../wind-down.js';
import { inDirectory, type OpencodeApi, sessionPath } from './api.js';
import { answerAsk, readAsks } from './asks.js';
import { followFrames, FrameTranslator } from './events.js';
import { entriesOf, eventsOfMessages, progressOf, SessionInfo } from './messages.js';
import {
  isBusy,
  readChildren,
  readHistory,
  readLatest,
  readMessages,
  readSessionState,
} from './read-session.js';

const START_TIMEOUT_MS = 10_000;
const PLUGIN_TIMEOUT_MS = 30_000;
const MAX_USER_SESSIONS = 200;

const Model = z.object({
  providerID: z.string(),
  id: z.string(),
  enabled: z.boolean().default(true),
  limit: z.object({ context: z.number() }),
});

const Plugin = z.object({ id: z.string().optional(), state: z.object({ status: z.string() }) });

function modelReference(model: string): { providerID: string; id: string } {
  const { providerID, modelID } = splitModel(model);
  return { providerID, id: modelID };
}

/** One process of opencode 2. */
export class V2Connection implements OpencodeConnection {
  private readonly contextLimits = new Map<string, number>();
  /** Prompted sessions whose turn has not started yet. */
  private readonly awaitingStart = new Set<string>();

  constructor(private readonly api: OpencodeApi) {}

  async follow(listener: (event: HarnessEvent) => void): Promise<void> {
    const translator = new FrameTranslator(this.contextLimitOf);
    await followFrames(this.api, (frame) => {
      for (const event of translator.translate(frame)) {
        if (event.kind === 'status') this.awaitingStart.delete(event.sessionId);
        if (event.kind === 'compaction')
          void this.latestCompaction(event.sessionId).then((events) => events.forEach(listener));
        else listener(event);
      }
    });
  }

  async create(key: string, { directory, title, model, withheld }: SessionSettings): Promise<string> {
    await this.requirePlugin(directory);
    const known = await this.models(directory);
    if (model !== null && !known.includes(model)) throw unknownModel(model, known);

    const id = idFromKey('ses', key);
    const permissions = withheld.map((tool) => ({
      action: tool === SHELL_TOOL ? 'shell' : tool,
      resource: '*',
      effect: 'deny',
    }));
    const body = { id, title, location: { directory }, permissions, metadata: { halKey: key } };
    await this.api.change('POST', '/session', {
      body: { ...body, ...(model && { model: modelReference(model) }) },
    });
    return id;
  }

  async prompt(key: string, { id }: SessionAddress, { text, model }: Prompt): Promise<void> {
    const { api } = this;
    if (model !== null && (await api.get(SessionInfo, sessionPath(id))).model !== model)
      await api.change('POST', sessionPath(id, 'model'), { body: { model: modelReference(model) } });

    this.awaitingStart.add(id);
    await api.change('POST', sessionPath(id, 'prompt'), { body: { id: idFromKey('msg', key), text } });
    // An interrupt does nothing until the turn has begun.
    await pollFor(() => !this.awaitingStart.has(id) || isBusy(api, id), { timeoutMs: START_TIMEOUT_MS });
    this.awaitingStart.delete(id);
  }

  async windDown({ id: rootId }: SessionAddress, descendants: string[]): Promise<CallProgress> {
    const { api } = this;
    async function progressIn(id: string): Promise<CallProgress> {
      if (!(await isBusy(api, id))) return 'settled';
      const progress = progressOf((await readLatest(api, id, 1, 'assistant'))[0]);
      if (progress !== 'silent') return progress;
      const [compaction] = await readLatest(api, id, 1, 'compaction');
      return compaction?.status === 'running' ? 'answering' : 'silent';
    }
    return progressOfAll(await Promise.all([rootId, ...descendants].map(progressIn)));
  }

  /** A subagent in the background outlives its parent's turn. */
  async interrupt({ id, directory }: SessionAddress): Promise<void> {
    const isThere = await this.api.change(
      'POST',
      sessionPath(id, 'interrupt'),
      { timeoutMs: INTERRUPT_TIMEOUT_MS },
      [404],
    );
    for (const child of isThere ? await readChildren(this.api, id) : [])
      await this.interrupt({ id: child.id, directory });
  }

  async inspect(session: SessionAddress, promptKeys: string[]): Promise<SessionState> {
    return readSessionState(this.api, session, promptKeys, this.contextLimitOf);
  }

  async history({ id, directory }: SessionAddress): Promise<SessionEvent[]> {
    await this.models(directory);
    return readHistory(this.api, id, this.contextLimitOf);
  }

  async asks({ directory }: SessionAddress): Promise<HarnessAsk[]> {
    return readAsks(this.api, directory);
  }

  async answer({ directory }: SessionAddress, askId: string, decision: Decision): Promise<void> {
    await answerAsk(this.api, directory, askId, decision);
  }

  async listUserSessions(since: number): ReturnType<OpencodeConnection['listUserSessions']> {
    const query = { parentID: 'null', order: 'desc', limit: String(MAX_USER_SESSIONS) };
    return (await this.api.get(z.array(SessionInfo), '/session', { query }))
      .filter(({ metadata, time }) => !metadata?.halKey && time.updated >= since)
      .map(({ id, location, title, time }) => ({
        id,
        directory: location.directory,
        title,
        updatedAt: time.updated,
      }));
  }

  async release(directory: string): Promise<void> {
    await this.api.change('DELETE', '/debug/location', inDirectory(directory));
  }

  async models(directory: string): Promise<string[]> {
    const models = await this.api.get(z.array(Model), '/model', inDirectory(directory));
    return models
      .filter(({ enabled }) => enabled)
      .map(({ providerID, id, limit }) => {
        this.contextLimits.set(`${providerID}/${id}`, limit.context);
        return `${providerID}/${id}`;
      });
  }

  async parentOf(sessionId: string): Promise<string | null> {
    return (await this.api.getIfPresent(SessionInfo, sessionPath(sessionId)))?.parentID ?? null;
  }

  async transcript({ id }: SessionAddress): Promise<TranscriptEntry[]> {
    return (await readMessages(this.api, id)).flatMap(entriesOf);
  }

  /** opencode 2 keeps no such list. */
  async todos(): Promise<Todo[]> {
    return [];
  }

  private readonly contextLimitOf = (model: string): number | null => this.contextLimits.get(model) || null;

  /** On failure, the next `inspect` picks the compaction up. */
  private async latestCompaction(id: string): Promise<SessionEvent[]> {
    const messages = await readLatest(this.api, id, 1, 'compaction').catch(() => []);
    return eventsOfMessages(id, messages, true, this.contextLimitOf);
  }

  /** A directory's plugins load after its first request. */
  private async requirePlugin(directory: string): Promise<void> {
    const statusOfOwn = async (): Promise<string | undefined> =>
      (await this.api.get(z.array(Plugin), '/plugin', inDirectory(directory))).find(({ id }) => id === 'hal')
        ?.state.status;
    if ((await pollFor(statusOfOwn, { timeoutMs: PLUGIN_TIMEOUT_MS, intervalMs: 200 })) !== 'active')
      throw pluginMissing();
  }
}
