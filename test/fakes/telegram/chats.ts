// The chats and their messages.
import { parsed } from '../server.js';
import { badRequest } from './errors.js';
import { contentOf } from './message-rules.js';

const seconds = () => Math.floor(Date.now() / 1000);
/** Stands in for every group admin who writes anonymously. */
export const ANONYMOUS = 1087968824;

export const userOf = (id) => ({
  id,
  is_bot: id === ANONYMOUS,
  first_name: `User ${id}`,
  username: `user${id}`,
});
const chatOf = (id) =>
  id < 0
    ? { id, type: 'supergroup', title: 'Test group' }
    : { id, type: 'private', first_name: `User ${id}` };

/** A stored message without the fields that exist for tests only. */
export function wire({ source, parse_mode, pings, edits, replyTo, ...fields }) {
  return { ...fields, reply_to_message: quoted(replyTo) };
}

/** Telegram nests one level of replies only. */
const quoted = (message) => message && wire({ ...message, replyTo: undefined });

export function createChats({ ids }) {
  const bot = { id: ids.bot, is_bot: true, first_name: 'Hal', username: 'hal_test_bot' };
  const messages = [];
  const writes = []; // every message the bot sends or edits, in order
  const knownChats = new Set([ids.user, ids.otherUser, ids.group]);

  function chatIdOf(body) {
    if (!knownChats.has(Number(body.chat_id))) throw badRequest('chat not found');
    return Number(body.chat_id);
  }

  const messageAt = (chatId, id) =>
    messages.find((message) => message.chat.id === chatId && message.message_id === Number(id));

  function store(chatId, from, fields) {
    const message = {
      message_id: messages.length + 1,
      date: seconds(),
      chat: chatOf(chatId),
      from,
      edits: 0,
      reply_to_message: quoted(fields.replyTo),
      ...fields,
    };
    messages.push(message);
    return message;
  }

  function send(body) {
    const chatId = chatIdOf(body);
    const reply = parsed(body.reply_parameters) ?? { message_id: body.reply_to_message_id };
    if (body.reply_parameters && reply.message_id === undefined)
      throw badRequest('reply_parameters needs a message_id');
    const replyTo = messageAt(chatId, reply.message_id);
    if (reply.message_id && !replyTo && !reply.allow_sending_without_reply)
      throw badRequest('message to be replied not found');
    const message = store(chatId, bot, {
      ...contentOf(body),
      replyTo,
      message_thread_id: body.message_thread_id,
    });
    writes.push(message);
    return wire(message);
  }

  /** An edit without `reply_markup` removes the keyboard. An edit that changes nothing is an error. */
  function edit(body, changes) {
    const message = messageAt(chatIdOf(body), body.message_id);
    if (!message) throw badRequest('message to edit not found');
    if (message.from !== bot) throw badRequest("message can't be edited");
    const same = Object.entries(changes).every(
      ([key, value]) => JSON.stringify(value) === JSON.stringify(message[key]),
    );
    if (same)
      throw badRequest('message is not modified: the new content and reply markup equal the current ones');
    writes.push(Object.assign(message, changes, { edits: message.edits + 1, edit_date: seconds() }));
    return wire(message);
  }

  return { bot, messages, writes, knownChats, chatIdOf, messageAt, store, send, edit };
}
