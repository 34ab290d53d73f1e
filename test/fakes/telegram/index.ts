// A strict loopback Telegram Bot API with long polling. See ../README.md.
import { type WaitOptions, matcher, serve, waitFor } from '../server.js';
import { createBotApi } from './bot-api.js';
import { createChats } from './chats.js';
import { faultReply } from './errors.js';
import { createPerson } from './person.js';
import { createUpdates } from './updates.js';

/** A private chat has the id of its user. */
export const TELEGRAM_IDS = Object.freeze({
  bot: 7000000001,
  user: 1001,
  otherUser: 1002,
  group: -1001000000001,
});

export type FakeTelegram = Awaited<ReturnType<typeof startTelegram>>;

export async function startTelegram({
  token = '7000000001:fake-token',
  ids: idOverrides = {},
  privacyMode = true,
  callbackDeadlineMs = 15_000,
  settleMs = 50,
} = {}) {
  const ids = { ...TELEGRAM_IDS, ...idOverrides };
  const chats = createChats({ ids });
  const updates = createUpdates();
  const queries = new Map(); // button presses, by callback query id
  const parts = { chats, updates, queries, privacyMode, callbackDeadlineMs };
  const { handle, commands } = createBotApi({ ...parts, token });
  const http = await serve({ handle, faultReply });
  const { bot, messages } = chats;

  return {
    url: http.url,
    token,
    ids,
    messages,
    requests: http.requests,
    rejected: http.rejected,
    commands,
    ...createPerson({ ...parts, ids, settleMs }),
    fail: http.fail,
    waitForPolling: (options?: WaitOptions) =>
      waitFor(updates.isPolled, { what: 'a getUpdates call', ...options }),
    waitForMessage(wanted, options?: WaitOptions) {
      const matches = matcher(wanted, ({ text }) => text);
      const find = () => messages.find((message) => message.from === bot && matches(message));
      return waitFor(find, { what: `a Telegram message matching ${wanted}`, ...options });
    },
    close: http.close,
  };
}
