import * as z from 'zod';
import type { PromptState, SessionAddress, SessionEvent, SessionState } from '../../port.js';
import { createdEvent } from '../../session-events.js';
import { idFromKey } from '../names.js';
import type { ContextLimits } from '../usage.js';
import type { OpencodeApi } from './api.js';
import { eventsOfMessages, lastAnswer, Message, quietSince, runningTools, SessionInfo } from './messages.js';

const RECENT_MESSAGES = 20;

/** Of the directory's sessions that are not idle. */
export async function readStatuses(api: OpencodeApi, directory: string): Promise<Map<string, string>> {
  const statuses = await api.read(z.record(z.string(), z.object({ type: z.string() })), (client, options) =>
    client.session.status({ directory }, options),
  );
  return new Map(Object.entries(statuses).flatMap(([id, { type }]) => (type === 'idle' ? [] : [[id, type]])));
}

export async function isBusy(api: OpencodeApi, { id, directory }: SessionAddress): Promise<boolean> {
  return (await readStatuses(api, directory)).has(id);
}

/** When a message was stored, or undefined until its text is, which comes a moment after its header. */
export async function storedAt(
  api: OpencodeApi,
  { id, directory }: SessionAddress,
  messageID: string,
): Promise<number | undefined> {
  const message = await api.readIfPresent(Message, (client, options) =>
    client.session.message({ sessionID: id, directory, messageID }, options),
  );
  return message?.parts.length ? message.info.time.created : undefined;
}

export async function readMessages(
  api: OpencodeApi,
  { id, directory }: SessionAddress,
  limit?: number,
): Promise<Message[]> {
  return api.read(z.array(Message), (client, options) =>
    client.session.messages({ sessionID: id, directory, limit }, options),
  );
}

export async function readSessionState(
  api: OpencodeApi,
  session: SessionAddress,
  promptKeys: string[],
  contextLimitOf: ContextLimits,
): Promise<SessionState> {
  // Read the status first: if the session was idle by then, its messages are complete.
  const busy = await isBusy(api, session);
  const messages = await readMessages(api, session, RECENT_MESSAGES);
  const answer = lastAnswer(messages);
  const answeredUntil = (answer && (await storedAt(api, session, answer.promptId))) ?? -Infinity;

  const prompts = new Map<string, PromptState>();
  for (const key of promptKeys) {
    const time = await storedAt(api, session, idFromKey('msg', key));
    prompts.set(key, time === undefined ? 'absent' : time <= answeredUntil ? 'answered' : 'stored');
  }
  return {
    busy,
    answer,
    prompts,
    recentEvents: eventsOfMessages(messages, busy, contextLimitOf),
    runningTools: runningTools(messages),
    quietSince: quietSince(messages),
    instance: api.process.instance,
  };
}

export async function readHistory(
  api: OpencodeApi,
  session: SessionAddress,
  contextLimitOf: ContextLimits,
): Promise<SessionEvent[]> {
  const { id, directory } = session;
  const busy = await isBusy(api, session);
  const events = eventsOfMessages(await readMessages(api, session), busy, contextLimitOf);
  const children = await api.read(z.array(SessionInfo), (client, options) =>
    client.session.children({ sessionID: id, directory }, options),
  );
  for (const child of children) {
    events.push(
      createdEvent(child),
      ...(await readHistory(api, { id: child.id, directory }, contextLimitOf)),
    );
  }
  return events;
}
