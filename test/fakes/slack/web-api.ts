// The Web API's methods. A method that is not listed is refused.
import { lengthOf, parsed } from '../server.js';
import { viewProblems } from './block-rules.js';
import { apiError } from './errors.js';
import { editMessage, wire } from './messages.js';

/** Returns the request handler. */
export function createWebApi({ ids, botToken, appToken, socket, store, answers, ackDeadlineMs }) {
  const { checkChannel, createMessage, messageAt } = store;
  const { interactions, noteIfConcerned, handleResponseUrl } = answers;
  let viewCount = 0;

  const methods = {
    'auth.test': () => ({
      team: 'Test',
      team_id: ids.team,
      user: 'hal',
      user_id: ids.botUser,
      bot_id: ids.bot,
      is_enterprise_install: false,
    }),
    'apps.connections.open': () => ({ url: socket.issueUrl() }),
    'chat.postMessage': (body) => {
      checkChannel(body.channel);
      const message = createMessage(body.channel, body);
      return { channel: body.channel, ts: message.ts, message: wire(message) };
    },
    'chat.postEphemeral': (body) => {
      checkChannel(body.channel);
      if (!/^[UW]\w+$/.test(body.user ?? '')) throw apiError('user_not_in_channel');
      const message = createMessage(body.channel, body, { ephemeral: true, visibleTo: body.user });
      noteIfConcerned(({ user }) => user === body.user, message);
      return { message_ts: message.ts };
    },
    'chat.update': (body) => {
      const message = messageAt(body.channel, body.ts);
      if (message.bot_id !== ids.bot) throw apiError('cant_update_message');
      if (lengthOf(body.text) > 4000) throw apiError('msg_too_long');
      noteIfConcerned(({ source }) => source === message, editMessage(message, body));
      return { channel: body.channel, ts: message.ts, text: message.text, message: wire(message) };
    },
    'chat.delete': ({ channel, ts }) => {
      messageAt(channel, ts).deleted = true;
      return { channel, ts };
    },
    'reactions.add': ({ channel, timestamp, name }) => {
      const { reactions } = messageAt(channel, timestamp);
      if (reactions.includes(name)) throw apiError('already_reacted');
      reactions.push(name);
      return {};
    },
    'views.open': (body) => {
      const interaction = interactions.get(body.trigger_id);
      if (!interaction) throw apiError('invalid_trigger_id');
      if (interaction.view) throw apiError('exchanged_trigger_id');
      if (Date.now() - interaction.at > ackDeadlineMs) throw apiError('expired_trigger_id');
      const view = parsed(body.view);
      const problems = viewProblems(view);
      if (problems.length > 0) throw apiError('invalid_arguments', problems);
      interaction.view = {
        id: `V${++viewCount}`,
        team_id: ids.team,
        app_id: ids.app,
        private_metadata: '',
        ...view,
      };
      return { view: interaction.view };
    },
  };

  return function handle({ path, headers, body }) {
    const [, area, name] = path.split('/');
    if (area === 'respond') return handleResponseUrl(name, body);
    if (area !== 'api' || !Object.hasOwn(methods, name)) throw apiError('unknown_method');
    const token = headers.authorization?.replace(/^Bearer /, '') || body.token;
    if (!token) throw apiError('not_authed');
    if (token !== botToken && token !== appToken) throw apiError('invalid_auth');
    const expected = name === 'apps.connections.open' ? appToken : botToken;
    if (token !== expected && name !== 'auth.test') throw apiError('not_allowed_token_type');
    return { ok: true, ...methods[name](body) };
  };
}
