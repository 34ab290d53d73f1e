// A strict loopback Slack with one workspace: Web API, Socket Mode and response URLs. See ../README.md.
import { type WaitOptions, matcher, serve, waitFor } from '../server.js';
import { faultReply } from './errors.js';
import { createInteractions } from './interactions.js';
import { createMessages } from './messages.js';
import { createPerson } from './person.js';
import { startSocketMode } from './socket-mode.js';
import { createWebApi } from './web-api.js';

export const SLACK_IDS = Object.freeze({
  team: 'T0000000001',
  app: 'A0000000001',
  bot: 'B0000000001',
  botUser: 'U0000000BOT',
  channel: 'C0000000001',
  otherChannel: 'C0000000002',
  unjoinedChannel: 'C0000000003',
  user: 'U0000000001',
  otherUser: 'U0000000002',
});

export type FakeSlack = Awaited<ReturnType<typeof startSlack>>;

export async function startSlack({
  botToken = 'xoxb-fake',
  appToken = 'xapp-fake',
  ids: idOverrides = {},
  slashCommands = ['/hal'],
  ackDeadlineMs = 3000,
  responseUrlLifetimeMs = 30 * 60_000,
  settleMs = 50,
} = {}) {
  const ids = { ...SLACK_IDS, ...idOverrides };
  // The parts below need the server. No request can arrive before they exist.
  const http = await serve({ handle: (request) => webApi(request), faultReply });
  const socket = startSocketMode({ ids, http, ackDeadlineMs });
  const store = createMessages({ ids, socket });
  const answers = createInteractions({ store, responseUrlLifetimeMs });
  const parts = { ids, socket, store, answers };
  const webApi = createWebApi({ ...parts, botToken, appToken, ackDeadlineMs });
  const { messages } = store;
  const { envelopes, socketStats, waitForConnection, disconnect } = socket;

  return {
    url: http.url,
    apiUrl: `${http.url}/api/`,
    botToken,
    appToken,
    ids,
    messages,
    envelopes,
    requests: http.requests,
    rejected: http.rejected,
    socketStats,
    fail: http.fail,
    waitForConnection,
    disconnect,
    warn: socket.warn,
    openSockets: socket.openSockets,
    ...createPerson({ ...parts, url: http.url, slashCommands, settleMs }),
    waitForMessage(wanted, options?: WaitOptions) {
      const matches = matcher(wanted, ({ shown }) => shown);
      const find = () => messages.find((message) => message.bot_id === ids.bot && matches(message));
      return waitFor(find, { what: `a Slack message matching ${wanted}`, ...options });
    },
    async close() {
      socket.close();
      await http.close();
    },
  };
}
