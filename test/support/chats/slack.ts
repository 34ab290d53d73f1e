import type { Command, Input } from '../../../protocol/commands/index.js';
import type { FakeSlack } from '../../fakes/slack/index.js';
import { until } from '../until.js';
import { argumentsOf, type Seen, TestChat, type Who } from './chat.js';

export class SlackUser extends TestChat {
  readonly name = 'slack';
  readonly posting = 'chat.postMessage';

  constructor(readonly fake: FakeSlack) {
    super();
  }

  config() {
    const { botToken, appToken, apiUrl, ids } = this.fake;
    return {
      bot_token: botToken,
      app_token: appToken,
      api_url: apiUrl,
      channels: { alerts: ids.channel },
      admins: [ids.user],
      operators: [ids.otherUser],
    };
  }

  messages() {
    return this.fake.messages
      .filter(({ bot_id, ephemeral }) => bot_id && !ephemeral)
      .map((message) => this.see(message));
  }

  give(command: Command, input: Input = {}, who: Who = 'admin') {
    return this.type(`${command.name} ${argumentsOf(command, input)}`, who);
  }

  async type(line: string, who: Who = 'admin') {
    const { message, ackMs } = await this.fake.command(`/hal ${line}`, {
      user: this.user(who),
      timeoutMs: 60_000,
    });
    return { ...this.see(message), ackMs };
  }

  async press({ id, buttons }: Seen, label: string, who: Who = 'admin') {
    const { replies, ackMs } = await this.fake.click(buttons[label] ?? `no button ${label}`, {
      user: this.user(who),
      message: id,
      stale: true,
    });
    // The edit of the pressed message can come before the answer.
    const answer = await until('the answer', () => replies.find(({ ts }) => ts !== id));
    return { ...this.see(answer), ackMs };
  }

  reply({ id, channel }: Seen, text: string, who: Who = 'operator') {
    return this.fake.say(text, { user: this.user(who), channel, thread: id });
  }

  private user(who: Who) {
    return { admin: this.fake.ids.user, operator: this.fake.ids.otherUser, stranger: 'U0000000003' }[who];
  }

  private see({ ts, shown, blocks, thread_ts, channel, pings }): Seen {
    const buttons = blocks.flatMap(({ type, elements }) => (type === 'actions' ? elements : []));
    const byLabel = buttons.map(({ text, action_id, url }) => [text.text, url ?? action_id]);
    return {
      id: ts,
      text: shown,
      buttons: Object.fromEntries(byLabel),
      thread: thread_ts,
      channel,
      notifies: pings,
    };
  }
}
