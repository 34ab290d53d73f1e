// The routes of REST API v10. A route that is not listed is refused.
import { Refusal, Reply, findRoute } from '../server.js';
import { ChannelType } from './channels.js';
import { apiError } from './errors.js';
import { botOf, guildOf, snowflake } from './guild.js';

const NO_CONTENT = new Reply(204);

/** Returns the request handler. */
export function createRest({ ids, token, url, gatewayUrl, channels, store, registry, interactions }) {
  const { channelById, createThread, updateThread } = channels;
  const { messageIn, wire, editMessage, deleteMessage, postMessage, startThread } = store;
  const { listCommands, overwriteCommands, upsertCommand } = registry;
  const { callback, followUp, webhookMessage, editReply } = interactions;
  const bot = botOf(ids);

  function remove(message) {
    deleteMessage(message);
    return NO_CONTENT;
  }

  const routes = {
    'GET /gateway/bot': () => ({
      url: gatewayUrl,
      shards: 1,
      session_start_limit: { total: 1000, remaining: 1000, reset_after: 86_400_000, max_concurrency: 1 },
    }),
    'GET /users/@me': () => bot,
    'GET /guilds/:guildId': ({ guildId }) => {
      if (guildId !== ids.guild) throw apiError(404, 10004, 'Unknown Guild');
      return guildOf(ids, channels);
    },
    'GET /applications/:applicationId/commands': listCommands,
    'PUT /applications/:applicationId/commands': overwriteCommands,
    'POST /applications/:applicationId/commands': upsertCommand,
    'GET /applications/:applicationId/guilds/:guildId/commands': listCommands,
    'PUT /applications/:applicationId/guilds/:guildId/commands': overwriteCommands,
    'POST /applications/:applicationId/guilds/:guildId/commands': upsertCommand,
    'GET /channels/:channelId': ({ channelId }) => channelById(channelId),
    'PATCH /channels/:channelId': ({ channelId }, body) => updateThread(channelById(channelId), body),
    'POST /channels/:channelId/typing': ({ channelId }) => channelById(channelId) && NO_CONTENT,
    'POST /channels/:channelId/messages': postMessage,
    'GET /channels/:channelId/messages/:messageId': (params) => wire(messageIn(params)),
    'PATCH /channels/:channelId/messages/:messageId': (params, body) => {
      const message = messageIn(params);
      if (message.author.id !== bot.id)
        throw apiError(403, 50005, 'Cannot edit a message authored by another user');
      return wire(editMessage(message, body));
    },
    'DELETE /channels/:channelId/messages/:messageId': (params) => remove(messageIn(params)),
    'PUT /channels/:channelId/messages/:messageId/reactions/:emoji/@me': (params) => {
      const message = messageIn(params);
      message.reactions = [
        ...(message.reactions ?? []),
        { count: 1, me: true, emoji: { id: null, name: params.emoji } },
      ];
      return NO_CONTENT;
    },
    'POST /channels/:channelId/messages/:messageId/threads': (params, body) =>
      new Reply(201, startThread(params, body)),
    'POST /channels/:channelId/threads': ({ channelId }, body) =>
      new Reply(201, createThread(channelId, snowflake(), body, body.type ?? ChannelType.privateThread)),
    'POST /interactions/:id/:token/callback': callback,
    'POST /webhooks/:applicationId/:token': followUp,
    'GET /webhooks/:applicationId/:token/messages/:messageId': (params) => wire(webhookMessage(params)),
    'PATCH /webhooks/:applicationId/:token/messages/:messageId': editReply,
    'DELETE /webhooks/:applicationId/:token/messages/:messageId': (params) => remove(webhookMessage(params)),
  };

  /** Uploads arrive as multipart: JSON in `payload_json`, and the files beside it. */
  function payloadOf({ body, files }) {
    if (files.length === 0) return body;
    const payload = JSON.parse(body.payload_json ?? '{}');
    (payload.data ?? payload).attachments = files.map(({ name, size, text }) => ({
      id: snowflake(),
      filename: name,
      size,
      text,
      url: `${url}/attachments/${name}`,
    }));
    return payload;
  }

  return function handle(request) {
    const route = findRoute(routes, request.method, request.path.replace(/^\/api\/v10/, ''));
    if (!route || !request.path.startsWith('/api/v10/')) {
      throw new Refusal(404, {
        message: `404: the fake has no route ${request.method} ${request.path}`,
        code: 0,
      });
    }
    // Interaction routes carry their own token in the path.
    if (!route.params.token && request.headers.authorization !== `Bot ${token}`)
      throw apiError(401, 0, '401: Unauthorized');
    return route.handler(route.params, payloadOf(request), request);
  };
}
