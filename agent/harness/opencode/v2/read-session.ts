import * as z from 'zod';
import type { PromptState, SessionAddress, SessionEvent, SessionState } from '../../port.js';
import { createdEvent } from '../../session-events.js';
import { idFromKey } from '../names.js';
import type { ContextLimits } from '../usage.js';
import { type OpencodeApi, sessionPath } from './api.js';
import { answerOf, eventsOfMessages, Message, quietSince, runningTools, SessionInfo } from './messages.js';

const RECENT_MESSAGES = 20;

export async function readMessages(api: OpencodeApi, id: string): Promise<Message[]> {
  return api.getAll(Message, sessionPath(id, 'message'), { order: 'asc' });
}

/** Oldest first. */
export async function readLatest(
  api: OpencodeApi,
  id: string,
  limit: number,
  type?: string,
): Promise<Message[]> {
  const query = { order: 'desc', limit: String(limit), ...(type && { type }) };
  return (await api.get(z.array(Message), sessionPath(id, 'message'), { query })).toReversed();
}

export async function isBusy(api: OpencodeApi, id: string): Promise<boolean> {
  return id in (await api.get(z.looseObject({}), '/session/active'));
}

export async function readSessionState(
  api: OpencodeApi,
  { id }: SessionAddress,
  promptKeys: string[],
  contextLimitOf: ContextLimits,
): Promise<SessionState> {
  // Read the status first: if the session was idle by then, its messages are complete.
  const busy = await isBusy(api, id);
  const messages = await readLatest(api, id, RECENT_MESSAGES);
  const latest =
    messages.findLast(({ type }) => type === 'assistant') ?? (await readLatest(api, id, 1, 'assistant'))[0];
  const idle = messages.findLast(({ type }) => type === 'idle');

  return {
    busy,
    answer: answerOf(latest, idle),
    prompts: await promptStatesOf(api, id, promptKeys, latest?.time.created ?? -Infinity),
    recentEvents: eventsOfMessages(id, messages, busy, contextLimitOf),
    runningTools: runningTools(latest),
    quietSince: quietSince(latest),
    instance: api.process.instance,
  };
}

/** A prompt waits in the inbox until a step takes it, and only then is a message. So the inbox is read first. */
async function promptStatesOf(
  api: OpencodeApi,
  id: string,
  keys: string[],
  answeredUntil: number,
): Promise<Map<string, PromptState>> {
  const states = new Map<string, PromptState>();
  if (keys.length === 0) return states;

  const inbox = await api.get(z.array(z.object({ id: z.string() })), sessionPath(id, 'inbox'));
  for (const key of keys) {
    const messageId = idFromKey('msg', key);
    const message = await api.getIfPresent(Message, sessionPath(id, 'message', messageId));
    const isStored = message !== undefined || inbox.some((item) => item.id === messageId);
    states.set(
      key,
      message && message.time.created <= answeredUntil ? 'answered' : isStored ? 'stored' : 'absent',
    );
  }
  return states;
}

export async function readChildren(
  api: OpencodeApi,
  parentID: string,
): Promise<{ id: string; parentID?: string | undefined }[]> {
  return api.getAll(SessionInfo, '/session', { parentID, order: 'asc' });
}

export async function readHistory(
  api: OpencodeApi,
  id: string,
  contextLimitOf: ContextLimits,
): Promise<SessionEvent[]> {
  const busy = await isBusy(api, id);
  const events = eventsOfMessages(id, await readMessages(api, id), busy, contextLimitOf);
  for (const child of await readChildren(api, id))
    events.push(createdEvent(child), ...(await readHistory(api, child.id, contextLimitOf)));
  return events;
}
