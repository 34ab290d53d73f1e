import type * as Bolt from '@slack/bolt';
import * as z from 'zod';
import { aborted } from '../../../../platform/daemon.js';
import { proxyDispatcher } from '../../../../platform/proxy/dispatcher.js';
import type { ChatListener, Person } from '../port.js';
import { draw, PRESS, unescape } from './drawing.js';
import { overlapOnRefresh } from './refresh.js';

const ThreadReply = z.object({
  subtype: z.enum(['thread_broadcast', 'file_share']).optional(),
  bot_id: z.undefined().optional(),
  user: z.string(),
  channel: z.string(),
  ts: z.string(),
  thread_ts: z.string(),
  text: z.string().default(''),
});

const Pressed = z.object({
  user: z.object({ id: z.string() }),
  container: z.object({ channel_id: z.string(), thread_ts: z.string().optional() }),
  actions: z.tuple([z.object({ action_id: z.string() })]),
});

export interface SocketSettings {
  token: string;
  appToken: string;
  clientOptions: Bolt.webApi.WebClientOptions;
  logger: Bolt.Logger;
}

function personOf(id: string, channel: string): Person {
  return { chat: 'slack', id, name: undefined, roles: [], isServerAdmin: false, channel };
}

/** Bolt's own token check and reconnection fail where no catch can reach, which would end the process. So both are off. */
export async function listenOnSocket(
  { App, SocketModeReceiver }: typeof Bolt,
  { token, appToken, clientOptions, logger }: SocketSettings,
  listener: ChatListener,
  signal: AbortSignal,
): Promise<void> {
  const receiver = new SocketModeReceiver({
    appToken,
    logger,
    autoReconnectEnabled: false,
    dispatcher: await proxyDispatcher(),
    installerOptions: { clientOptions: { ...clientOptions } },
  });
  const app = new App({
    token,
    receiver,
    logger,
    clientOptions: { ...clientOptions },
    deferInitialization: true,
    convoStore: false,
  });
  addListeners(app, listener);

  await app.init();
  const disconnected = new Promise((resolve) => receiver.client.once('disconnected', resolve));
  overlapOnRefresh(receiver.client, (error) => {
    if (!signal.aborted) listener.onRefreshError(error);
  });
  try {
    const connected = app.start().then(() => listener.onState());
    await Promise.race([Promise.all([connected, disconnected]), aborted(signal)]);
  } finally {
    void receiver.client.disconnect();
  }
}

function addListeners(app: Bolt.App, listener: ChatListener): void {
  const { handler } = listener;
  app.error(async (error) => listener.onError(error));

  app.command(/./, async ({ ack, command, respond }) => {
    await ack();
    const person = personOf(command.user_id, command.channel_id);
    await respond(draw(await handler.performLine(person, unescape(command.text), command.trigger_id)));
  });

  // A link has to be acknowledged too.
  app.action(/./, async ({ ack, body, respond }) => {
    await ack();
    const { user, container, actions } = Pressed.parse(body);
    const [{ action_id }] = actions;
    if (!action_id.startsWith(PRESS)) return;

    const answer = await handler.press(
      personOf(user.id, container.channel_id),
      action_id.slice(PRESS.length),
    );
    await respond({
      ...draw(answer),
      replace_original: false,
      response_type: 'ephemeral',
      thread_ts: container.thread_ts,
    });
  });

  app.event('message', async ({ event }) => {
    const reply = ThreadReply.safeParse(event).data;
    if (reply)
      await listener.onReply(personOf(reply.user, reply.channel), {
        id: reply.ts,
        to: undefined,
        thread: reply.thread_ts,
        at: Number(reply.ts) * 1000,
        text: unescape(reply.text),
      });
  });
}
