// The Bot API's methods. A method that is not listed is refused.
import { Reply, lengthOf, parsed } from '../server.js';
import { apiError, badRequest } from './errors.js';
import { contentOf, keyboardOf } from './message-rules.js';

export function createBotApi({ token, chats, updates, queries, privacyMode, callbackDeadlineMs }) {
  const { bot, chatIdOf, send, edit } = chats;
  const { getUpdates, dropPending } = updates;
  let commands = [];

  const methods = {
    getUpdates,
    getMe: () => ({
      ...bot,
      can_join_groups: true,
      can_read_all_group_messages: !privacyMode,
      supports_inline_queries: false,
    }),
    deleteWebhook: (body) => {
      if (String(body.drop_pending_updates) === 'true') dropPending();
      return true;
    },
    getMyCommands: () => commands,
    setMyCommands: (body) => {
      const list = parsed(body.commands) ?? [];
      const bytes = Buffer.byteLength(list.map(({ command, description }) => command + description).join(''));
      if (list.length > 100 || bytes > 4000) throw badRequest('BOT_COMMANDS_TOO_MUCH');
      for (const { command, description } of list) {
        if (!/^[a-z0-9_]{1,32}$/.test(command ?? '')) throw badRequest('BOT_COMMAND_INVALID');
        if (!description || lengthOf(description) > 256) throw badRequest('BOT_COMMAND_DESCRIPTION_INVALID');
      }
      commands = list;
      return true;
    },
    sendChatAction: (body) => Boolean(chatIdOf(body)),
    sendMessage: send,
    editMessageText: (body) => edit(body, contentOf(body)),
    editMessageReplyMarkup: (body) => edit(body, { reply_markup: keyboardOf(body) }),
    answerCallbackQuery: (body) => {
      const query = queries.get(body.callback_query_id);
      if (!query || query.answer || Date.now() - query.at > callbackDeadlineMs) {
        throw badRequest('query is too old and response timeout expired or query ID is invalid');
      }
      if (lengthOf(body.text) > 200) throw badRequest('MESSAGE_TOO_LONG');
      query.answer = { text: body.text ?? '', showAlert: String(body.show_alert) === 'true' };
      return true;
    },
  };

  async function handle(request) {
    const [, givenToken, name] = /^\/bot([^/]+)\/(\w+)$/.exec(decodeURIComponent(request.path)) ?? [];
    if (givenToken && givenToken !== token) throw apiError(401, 'Unauthorized');
    if (!Object.hasOwn(methods, name)) throw apiError(404, 'Not Found');
    const body = { ...Object.fromEntries(request.query), ...request.body };
    return new Reply(200, { ok: true, result: await methods[name](body, request) });
  }

  return { handle, commands: () => commands };
}
