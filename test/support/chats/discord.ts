import type { Command, Input } from '../../../protocol/commands/index.js';
import { parametersOf } from '../../../protocol/arguments/parameters.js';
import type { FakeDiscord } from '../../fakes/discord/index.js';
import { until } from '../until.js';
import { type Seen, TestChat, type Who } from './chat.js';

export class DiscordUser extends TestChat {
  readonly name = 'discord';
  readonly posting = /^POST .*\/channels\/\d+\/messages$/;

  constructor(readonly fake: FakeDiscord) {
    super();
  }

  config() {
    const { token, apiUrl, ids } = this.fake;
    return {
      bot_token: token,
      api_url: apiUrl,
      guild_id: ids.guild,
      channels: { alerts: ids.channel },
      admins: [ids.user],
      operators: [ids.role],
    };
  }

  messages() {
    return this.fake.messages
      .filter(({ author, webhook_id }) => author.bot && !webhook_id)
      .map((message) => this.see(message));
  }

  async give(command: Command, input: Input = {}, who: Who = 'admin') {
    const options = parametersOf(command).flatMap(({ key, name }) =>
      key in input ? [[name, input[key]]] : [],
    );
    const path = command.name === 'approve' ? 'approve id' : command.name;
    const { message, ackMs } = await this.fake.command(path, Object.fromEntries(options), {
      ...this.actor(who),
      timeoutMs: 60_000,
    });
    return { ...this.see(message), ackMs };
  }

  async press({ id, buttons }: Seen, label: string, who: Who = 'admin') {
    const { message, ackMs } = await this.fake.click(buttons[label] ?? `no button ${label}`, {
      ...this.actor(who),
      message: id,
      stale: true,
    });
    return { ...this.see(message), ackMs };
  }

  async reply({ id }: Seen, text: string, who: Who = 'operator') {
    await until('the thread', () => this.fake.threads().some((thread) => thread.id === id));
    return this.fake.say(text, { ...this.actor(who), channel: id });
  }

  private actor(who: Who) {
    const { user, otherUser, role, otherRole } = this.fake.ids;
    return {
      admin: { user },
      operator: { user: otherUser, roles: [role] },
      stranger: { user: '400000000000000003', roles: [otherRole] },
    }[who];
  }

  private see({ id, text, components, channel_id, pings }): Seen {
    const thread = this.fake.threads().find((candidate) => candidate.id === channel_id);
    const buttons = components
      .flatMap((row) => row.components)
      .map(({ label, custom_id, url }) => [label, custom_id ?? url]);
    return {
      id,
      // Discord shows an escaped character as itself, outside code.
      text: text.replace(/```[^]*?```|\\(\W|_)/g, (code: string, escaped?: string) => escaped ?? code),
      buttons: Object.fromEntries(buttons),
      thread: thread?.id,
      channel: thread?.parent_id ?? channel_id,
      notifies: [pings.everyone ? ['everyone'] : [], pings.users, pings.roles].flat(),
    };
  }
}
