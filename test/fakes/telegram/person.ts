// What a person does. Input that Telegram's own app would not let through throws here.
import { idMatcher, settle, waitFor } from '../server.js';
import { userOf, wire } from './chats.js';

interface MessageRef {
  message_id: number;
  chat: { id: number };
}

interface SayOptions {
  user?: number;
  chat?: number;
  replyTo?: MessageRef;
}

interface ClickOptions {
  user?: number;
  message?: MessageRef;
  stale?: boolean;
}

export function createPerson({ ids, chats, updates, queries, privacyMode, callbackDeadlineMs, settleMs }) {
  const { bot, messages, writes, knownChats, messageAt, store } = chats;
  const { pushUpdate } = updates;

  /** In a group with privacy mode the bot hears only commands and replies to its own messages. */
  function say(text: string, { user = ids.user, replyTo, chat = replyTo?.chat.id ?? user }: SayOptions = {}) {
    const answered = replyTo && messageAt(chat, replyTo.message_id);
    if (replyTo && !answered) throw new Error(`The message to reply to is not in chat ${chat}`);
    knownChats.add(chat);
    // A command ends at the first character that is not a letter, digit or underscore.
    const [name] = /^\/\w+(@\w+)?/.exec(text) ?? [];
    const entities = name && [{ type: 'bot_command', offset: 0, length: name.length }];
    const message = store(chat, userOf(user), { text, entities, replyTo: answered });
    if (chat > 0 || !privacyMode || name || message.replyTo?.from === bot)
      pushUpdate('message', wire(message));
    return message;
  }

  /** The replies are whatever the bot sends or edits in the chat from now on. */
  function watch(chatId) {
    const start = writes.length;
    const written = () => writes.slice(start).filter((message) => message.chat.id === chatId);
    async function result() {
      await settle(() => written().length, settleMs);
      const replies = [...new Set(written())];
      return { replies, message: replies[0], text: replies.map(({ text }) => text).join('\n') };
    }
    return { written, result };
  }

  async function command(
    text: string,
    { timeoutMs = 10_000, ...actor }: SayOptions & { timeoutMs?: number } = {},
  ) {
    const { written, result } = watch(say(text, actor).chat.id);
    await waitFor(() => written().length, { timeoutMs, what: `a reply to ${text} (see \`rejected\`)` });
    return result();
  }

  /** Presses an inline button on `message`, or on the newest message that has it. */
  async function click(
    data: string | RegExp,
    { user = ids.user, message, stale = false }: ClickOptions = {},
  ) {
    const wanted = idMatcher(data);
    const buttonIn = (candidate) =>
      candidate.reply_markup?.inline_keyboard
        .flat()
        .find((button) => button.callback_data && wanted(button.callback_data));
    const source = message ? messageAt(message.chat.id, message.message_id) : messages.findLast(buttonIn);
    // `stale` is a person whose screen still shows a button that an edit has removed.
    if (!source || (!buttonIn(source) && !stale)) throw new Error(`No button ${data}`);
    const query = { id: String(queries.size + 1), at: Date.now() };
    queries.set(query.id, query);
    const { result } = watch(source.chat.id);
    pushUpdate('callback_query', {
      id: query.id,
      from: userOf(user),
      message: wire(source),
      chat_instance: '1',
      data: buttonIn(source)?.callback_data ?? data,
    });
    await waitFor(() => query.answer, {
      timeoutMs: callbackDeadlineMs,
      what: 'answerCallbackQuery (the button keeps spinning)',
    });
    return { answer: query.answer, ...(await result()) };
  }

  return { say, command, click };
}
