import type { Bot, Context, Filter } from 'grammy';
import type { User } from 'grammy/types';
import { toUnderscoreName } from '../../../../protocol/arguments/chat-line.js';
import { type ChatListener, type ChatMessage, type Person, type Place, textMessage } from '../port.js';

/** Telegram keeps a day's messages for a bot that is away. A `kill` of last night must not hit today's run. */
const OLDEST_COMMAND_MS = 10 * 60_000;

const COMMAND = /^\/([\w-]+)(?:@(\w+))?([^]*)$/;

type Answer = (place: Place, message: ChatMessage) => Promise<void>;

function personOf({ id, username }: User, chatId: number): Person {
  return {
    chat: 'telegram',
    id: String(id),
    name: username,
    roles: [],
    isServerAdmin: false,
    channel: String(chatId),
  };
}

/** A reply may well begin with a path. */
function isCommand(word: string | undefined, { handler }: ChatListener): boolean {
  const names = ['help', 'id', ...handler.commands.map(({ name }) => toUnderscoreName(name))];
  return word !== undefined && names.some((name) => `${name}_`.startsWith(`${toUnderscoreName(word)}_`));
}

/** grammY takes one update at a time, so none is awaited: a slow node would hold up everybody. */
export function handleUpdates(bot: Bot, listener: ChatListener, answer: Answer): void {
  bot.catch(({ error }) => listener.onError(error));
  bot.on('message:text', (context) => void handleText(context, listener, answer).catch(listener.onError));
  bot.on(
    'callback_query:data',
    (context) => void handlePress(context, listener, answer).catch(listener.onError),
  );
}

async function handleText(
  { message, me }: Filter<Context, 'message:text'>,
  listener: ChatListener,
  answer: Answer,
): Promise<void> {
  const { from, chat, text, reply_to_message: earlier } = message;
  const [person, id] = [personOf(from, chat.id), String(message.message_id)];
  const place = { channel: person.channel, thread: id };

  const say = (notice: string): Promise<void> => answer(place, textMessage(notice));
  const [, name, addressee = me.username, rest = ''] = COMMAND.exec(text) ?? [];
  const isReply = earlier?.from?.id === me.id && !isCommand(name, listener);
  if (!isReply && (name === undefined || addressee.toLowerCase() !== me.username.toLowerCase())) return;

  // All who write anonymously, or as a channel, have one and the same id, on all of Telegram.
  if (message.sender_chat || from.is_bot)
    return say('Hal cannot tell who you are while you write as a group or a channel. Write as yourself.');

  if (isReply) {
    const to = String(earlier.message_id);
    // Telegram's times are whole seconds.
    if (await listener.onReply(person, { id, to, thread: to, at: (message.date + 1) * 1000, text })) return;
    return say(
      "That message belongs to no run's thread, so nothing was passed on. Reply to an alert, or use inject.",
    );
  }

  if (name === 'id') return say(`Your id is ${person.id}, and this chat's is ${chat.id}.`);
  if (Date.now() - message.date * 1000 > OLDEST_COMMAND_MS)
    return say(
      'The supervisor was away when you sent this, so nothing was done. Send it again if you still want it.',
    );

  // A bare /start is how Telegram opens a chat with a bot.
  const line = name === 'start' && rest.trim() === '' ? 'help' : `${name}${rest}`;
  await answer(place, await listener.handler.performLine(person, line, `${chat.id}/${id}`));
}

async function handlePress(
  context: Filter<Context, 'callback_query:data'>,
  listener: ChatListener,
  answer: Answer,
): Promise<void> {
  const { from, message, data } = context.callbackQuery;
  // It fails for a press that has waited long. The button itself knows whether it is stale.
  await context.answerCallbackQuery().catch(listener.onError);
  if (!message) return;

  const person = personOf(from, message.chat.id);
  await answer(
    { channel: person.channel, thread: String(message.message_id) },
    await listener.handler.press(person, data),
  );
}
