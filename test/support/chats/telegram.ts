import type { Command, Input } from '../../../protocol/commands/index.js';
import { toUnderscoreName } from '../../../protocol/arguments/chat-line.js';
import type { FakeTelegram } from '../../fakes/telegram/index.js';
import { until } from '../until.js';
import { argumentsOf, type Seen, TestChat, type Who } from './chat.js';

export class TelegramUser extends TestChat {
  readonly name = 'telegram';
  readonly posting = 'sendMessage';

  /** Answers are ordinary messages there. */
  private readonly answers = new Set<number>();

  constructor(readonly fake: FakeTelegram) {
    super();
  }

  config() {
    const { token, url, ids } = this.fake;
    return {
      bot_token: token,
      api_url: url,
      channels: { alerts: ids.group },
      admins: [ids.user],
      operators: [ids.otherUser],
    };
  }

  messages() {
    return this.fake.messages
      .filter(({ from, message_id }) => from.is_bot && !this.answers.has(message_id))
      .map((message) => this.see(message));
  }

  give(command: Command, input: Input = {}, who: Who = 'admin') {
    return this.type(`/${toUnderscoreName(command.name)} ${argumentsOf(command, input)}`, who);
  }

  type(line: string, who: Who = 'admin', chat: number = this.fake.ids.group) {
    const { message_id } = this.fake.say(line, { user: this.user(who), chat });
    return this.answerTo(message_id, message_id);
  }

  async press({ id, buttons }: Seen, label: string, who: Who = 'admin') {
    const before = this.fake.messages.length;
    await this.fake.click(buttons[label] ?? `no button ${label}`, {
      user: this.user(who),
      message: this.find(id),
      stale: true,
    });
    return this.answerTo(Number(id), before);
  }

  async reply({ id }: Seen, text: string, who: Who = 'operator') {
    return this.fake.say(text, { user: this.user(who), replyTo: this.find(id) });
  }

  private async answerTo(id: number, after: number) {
    const isAnswer = ({ message_id, replyTo, from }) =>
      from.is_bot && replyTo?.message_id === id && message_id > after && !this.answers.has(message_id);
    const answer = await until('an answer', () => {
      const found = this.fake.messages.find(isAnswer);
      if (found) this.answers.add(found.message_id);
      return found;
    });
    return this.see(answer);
  }

  private find(id: string) {
    return this.fake.messages.find(({ message_id }) => message_id === Number(id));
  }

  private user(who: Who) {
    return { admin: this.fake.ids.user, operator: this.fake.ids.otherUser, stranger: 1003 }[who];
  }

  private see({ message_id, text, reply_markup, replyTo, chat, pings }): Seen {
    const buttons = reply_markup?.inline_keyboard.flat() ?? [];
    const byLabel = buttons.map(({ text: label, callback_data, url }) => [label, callback_data ?? url]);
    return {
      id: String(message_id),
      text,
      buttons: Object.fromEntries(byLabel),
      thread: replyTo && String(replyTo.message_id),
      channel: String(chat.id),
      notifies: pings,
    };
  }
}
