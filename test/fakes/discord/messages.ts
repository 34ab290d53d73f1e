// The guild's messages: creating, editing and deleting them, and telling the gateway.
import { ChannelType } from './channels.js';
import { Form, apiError } from './errors.js';
import { Intent } from './gateway.js';
import { botOf, now, snowflake, userOf } from './guild.js';
import { checkMessage, pingsOf, textOf } from './message-rules.js';

export const Flag = { hasThread: 1 << 5, ephemeral: 1 << 6, loading: 1 << 7 };
const MessageType = { plain: 0, reply: 19 };

export function createMessages({ ids, gateway, channels, nonceWindowMs }) {
  const { channelById, createThread, updateThread } = channels;
  const bot = botOf(ids);
  const messages = [];

  /** Ephemeral messages are out of reach of the channel routes and of replies. */
  const findMessage = (channelId: string, id: string) =>
    messages.find(
      (message) =>
        message.id === id && message.channel_id === channelId && !message.ephemeral && !message.deleted,
    );

  function messageIn({ channelId, messageId }) {
    channelById(channelId);
    const found = findMessage(channelId, messageId);
    if (!found) throw apiError(404, 10008, 'Unknown Message');
    return found;
  }

  /** The fields that make a message a reply to `replyTo`. */
  const replyFields = (replyTo) =>
    replyTo && {
      type: MessageType.reply,
      message_reference: {
        type: 0,
        message_id: replyTo.id,
        channel_id: replyTo.channel_id,
        guild_id: ids.guild,
      },
    };

  /** With `fail_if_not_exists: false`, a reply to a missing message goes out as a plain one. */
  function referencedBy(channelId: string, reference) {
    const found = reference && findMessage(channelId, reference.message_id);
    const form = new Form();
    if (reference && !found && reference.fail_if_not_exists !== false) {
      form.add('message_reference', 'MESSAGE_REFERENCE_UNKNOWN_MESSAGE', 'Unknown message');
    }
    form.finish();
    return found;
  }

  /** A stored message without `member` and the fields that exist for tests only. */
  function wire(message) {
    const { text, pings, allowed_mentions, ephemeral, deleted, edits, replyTo, member, ...fields } = message;
    const mentions = pings.users.map((id) => (id === bot.id ? bot : userOf(id)));
    // Discord nests one level of replies only.
    const referenced_message = replyTo && (replyTo.deleted ? null : wire({ ...replyTo, replyTo: undefined }));
    return {
      ...fields,
      referenced_message,
      mentions,
      mention_roles: pings.roles,
      mention_everyone: pings.everyone,
    };
  }

  function announce(event, message) {
    if (message.ephemeral) return;
    const involvesBot = message.author.id === bot.id || message.pings.users.includes(bot.id);
    const hidden = { content: '', embeds: [], attachments: [], components: [] };
    const forIntents = (intents) => ({
      ...wire(message),
      // Sent again later, the roles the author had then would overwrite the current ones in the client.
      member: event === 'MESSAGE_CREATE' ? message.member : undefined,
      ...(involvesBot || intents & Intent.messageContent ? {} : hidden),
    });
    gateway.dispatch(event, forIntents, Intent.guildMessages);
  }

  function setContent(message, body) {
    message.content = body.content ?? '';
    message.embeds = (body.embeds ?? []).map((embed) => ({ type: 'rich', ...embed }));
    message.components = body.components ?? [];
    message.attachments = body.attachments ?? [];
    message.allowed_mentions = body.allowed_mentions;
    message.pings = pingsOf(message);
    message.text = textOf(message);
  }

  function createMessage(channelId, body, extra = {}) {
    const channel = channelById(channelId);
    if (channel.thread_metadata?.archived) updateThread(channel, { archived: false });
    const flags = body.flags ?? 0;
    const message = {
      id: snowflake(),
      type: MessageType.plain,
      channel_id: channelId,
      guild_id: ids.guild,
      author: bot,
      timestamp: now(),
      edited_timestamp: null,
      tts: false,
      pinned: false,
      flags,
      nonce: body.nonce,
      ephemeral: Boolean(extra.webhook_id && flags & Flag.ephemeral),
      deleted: false,
      edits: 0,
      ...replyFields(extra.replyTo),
      ...extra,
    };
    setContent(message, body);
    messages.push(message);
    announce('MESSAGE_CREATE', message);
    return message;
  }

  /** Fields left out of an edit stay, except `allowed_mentions`, which falls back to the default. */
  function editMessage(message, body, path) {
    if (channelById(message.channel_id).thread_metadata?.archived)
      throw apiError(400, 50083, 'Thread is archived');
    const merged = { ...message, allowed_mentions: undefined, ...body };
    checkMessage(merged, path);
    setContent(message, merged);
    message.flags &= ~Flag.loading;
    message.edited_timestamp = now();
    message.edits += 1;
    announce('MESSAGE_UPDATE', message);
    return message;
  }

  function deleteMessage(message) {
    message.deleted = true;
    const event = { id: message.id, channel_id: message.channel_id, guild_id: ids.guild };
    if (!message.ephemeral) gateway.dispatch('MESSAGE_DELETE', event, Intent.guildMessages);
  }

  function postMessage({ channelId }, body) {
    channelById(channelId);
    checkMessage(body);
    const isRepeat = (message) =>
      String(message.nonce) === String(body.nonce) &&
      Date.now() - Date.parse(message.timestamp) < nonceWindowMs;
    const earlier =
      body.enforce_nonce && body.nonce !== undefined && body.nonce !== null
        ? messages.find(isRepeat)
        : undefined;
    if (earlier) return wire(earlier);
    return wire(createMessage(channelId, body, { replyTo: referencedBy(channelId, body.message_reference) }));
  }

  function startThread(params, body) {
    const message = messageIn(params);
    message.thread = createThread(params.channelId, message.id, body, ChannelType.publicThread);
    message.flags |= Flag.hasThread;
    announce('MESSAGE_UPDATE', message);
    return message.thread;
  }

  return {
    messages,
    findMessage,
    messageIn,
    wire,
    createMessage,
    editMessage,
    deleteMessage,
    postMessage,
    startThread,
  };
}
