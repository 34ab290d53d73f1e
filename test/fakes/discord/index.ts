// A strict loopback Discord with one guild: REST API v10 plus the gateway. See ../README.md.
import { type WaitOptions, matcher, serve, waitFor } from '../server.js';
import { createChannels } from './channels.js';
import { createRegistry } from './commands.js';
import { faultReply } from './errors.js';
import { startGateway } from './gateway.js';
import { DISCORD_IDS, botOf, guildOf } from './guild.js';
import { createInteractions } from './interactions.js';
import { textOf } from './message-rules.js';
import { createMessages } from './messages.js';
import { createPerson } from './person.js';
import { createRest } from './rest.js';

export { DISCORD_IDS };
export type FakeDiscord = Awaited<ReturnType<typeof startDiscord>>;

export async function startDiscord({
  token = 'fake-discord-token',
  ids: idOverrides = {},
  privilegedIntents = true,
  ackDeadlineMs = 3000,
  interactionLifetimeMs = 15 * 60_000,
  nonceWindowMs = 2 * 60_000,
  heartbeatMs = 41_250,
  settleMs = 50,
} = {}) {
  const ids = { ...DISCORD_IDS, ...idOverrides };
  // The parts below need the server's address. No request can arrive before they exist.
  const http = await serve({ handle: (request) => rest(request), faultReply });
  const gatewayUrl = http.url.replace('http', 'ws');
  const greeting = (sessionId) => [
    [
      'READY',
      {
        v: 10,
        user: botOf(ids),
        session_id: sessionId,
        resume_gateway_url: gatewayUrl,
        shard: [0, 1],
        guilds: [{ id: ids.guild, unavailable: true }],
        application: { id: ids.application, flags: 0 },
      },
    ],
    ['GUILD_CREATE', guildOf(ids, channels)],
  ];
  const gateway = startGateway({ server: http.server, token, privilegedIntents, heartbeatMs, greeting });
  const channels = createChannels({ ids, gateway });
  const store = createMessages({ ids, gateway, channels, nonceWindowMs });
  const registry = createRegistry({ ids });
  const interactions = createInteractions({ ids, store, ackDeadlineMs, interactionLifetimeMs });
  const parts = { ids, channels, store, registry, interactions };
  const rest = createRest({ ...parts, token, url: http.url, gatewayUrl });
  const { messages } = store;
  const { commands } = registry;

  return {
    url: http.url,
    apiUrl: `${http.url}/api`,
    token,
    ids,
    messages,
    requests: http.requests,
    rejected: http.rejected,
    gatewayStats: gateway.stats,
    commands,
    threads: channels.threads,
    fail: http.fail,
    setGatewayDown: gateway.setDown,
    gatewaySockets: gateway.openSockets,
    dropGateway: gateway.drop,
    ...createPerson({ ...parts, gateway, ackDeadlineMs, settleMs }),
    archiveThread: (id: string) => channels.updateThread(channels.channelById(id), { archived: true }),
    waitForCommands: (options?: WaitOptions) =>
      waitFor(() => gateway.isConnected() && commands().length > 0 && commands(), {
        what: 'login and commands',
        ...options,
      }),
    waitForMessage(wanted, options?: WaitOptions) {
      const matches = matcher(wanted, textOf);
      const find = () =>
        messages.find((message) => message.author.id === ids.application && matches(message));
      return waitFor(find, { what: `a Discord message matching ${wanted}`, ...options });
    },
    async close() {
      gateway.close();
      await http.close();
    },
  };
}
