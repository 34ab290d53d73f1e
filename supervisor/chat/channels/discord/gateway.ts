import type * as Discord from 'discord.js';
import { aborted } from '../../../../platform/daemon.js';
import type { DiscordConfig } from '../../../../protocol/config/chats/discord.js';
import { shorten } from '../../../../protocol/text.js';
import { badToken, ChannelFailure } from '../failure.js';
import type { ChatMessage, ChatListener, Person } from '../port.js';
import { readInvocation } from './commands.js';
import { draw } from './drawing.js';

const MOST_SUGGESTIONS = 25;
const LONGEST_SUGGESTION = 100;
const AUTHENTICATION_FAILED = 4004;

const NO_CONTENT = new ChannelFailure(
  'setup',
  'The bot may not read what people type, so a reply in a thread has to mention it',
  'Turn on Message Content Intent on the Bot page of the developer portal, and restart the supervisor.',
);

type BuildStrategy = NonNullable<Discord.WebSocketOptions['buildStrategy']>;

/** Receives commands, button presses and replies. discord.js itself resumes a dropped connection. */
export class Gateway {
  constructor(
    private readonly library: typeof Discord,
    private readonly config: DiscordConfig,
    private readonly rest: Partial<Discord.RESTOptions>,
    private readonly listener: ChatListener,
  ) {}

  async listen(signal: AbortSignal): Promise<void> {
    try {
      await this.connect(true, signal);
    } catch (error) {
      if (error !== NO_CONTENT && !/disallowed intents/i.test(String(error))) throw error;
      await this.connect(false, signal);
    }
  }

  private async connect(readsContent: boolean, signal: AbortSignal): Promise<void> {
    const { Client, Events, GatewayCloseCodes, GatewayIntentBits: Intents, Options } = this.library;
    const { onState, onError } = this.listener;
    const abandoned = new AbortController();
    const client = new Client({
      intents: [Intents.Guilds, Intents.GuildMessages, ...(readsContent ? [Intents.MessageContent] : [])],
      rest: this.rest,
      ws: { buildStrategy: (manager) => this.strategyUntil(abandoned.signal, manager) },
      allowedMentions: { parse: [] },
      makeCache: Options.cacheWithLimits({ MessageManager: 0 }),
    });
    client.on(Events.Error, onError);
    for (const event of [Events.ClientReady, Events.ShardReady, Events.ShardResume] as const)
      client.on(event, () => onState(readsContent ? undefined : NO_CONTENT));
    client.on(Events.ShardReconnecting, () =>
      onState(new ChannelFailure('outage', 'The gateway connection is lost')),
    );
    client.on(
      Events.InteractionCreate,
      (interaction) => void this.handleInteraction(interaction).catch(onError),
    );
    client.on(Events.MessageCreate, (message) => void this.handleMessage(message).catch(onError));

    // Fires only when discord.js will not reconnect.
    const ended = new Promise<never>((_, reject) =>
      client.once(Events.ShardDisconnect, ({ code }) => {
        if (code === AUTHENTICATION_FAILED) reject(badToken(String(code), 'discord.bot_token'));
        else
          reject(
            code === Number(GatewayCloseCodes.DisallowedIntents)
              ? NO_CONTENT
              : new Error(`The gateway closed with ${code}`),
          );
      }),
    );
    try {
      await Promise.race([Promise.all([client.login(this.config.bot_token), ended]), aborted(signal)]);
    } finally {
      abandoned.abort();
      await client.destroy();
    }
  }

  /**
   * `destroy` misses a shard that is between two tries, which would go on dialling beside the next client's. Each try
   * first asks for its session, so that is where an abandoned one is stopped.
   */
  private strategyUntil(
    abandoned: AbortSignal,
    manager: Parameters<BuildStrategy>[0],
  ): ReturnType<BuildStrategy> {
    const { options } = manager;
    const retrieve = options.retrieveSessionInfo.bind(options);
    options.retrieveSessionInfo = (shard) => (abandoned.aborted ? new Promise(() => {}) : retrieve(shard));
    return new this.library.SimpleShardingStrategy(manager);
  }

  private personOf(
    member: Discord.GuildMember,
    channel: string,
    permissions: Readonly<Discord.PermissionsBitField>,
  ): Person {
    const isServerAdmin = permissions.has(this.library.PermissionFlagsBits.Administrator);
    return {
      chat: 'discord',
      id: member.id,
      name: member.user.username,
      roles: [...member.roles.cache.keys()],
      isServerAdmin,
      channel,
    };
  }

  private async handleInteraction(interaction: Discord.Interaction): Promise<void> {
    if (!interaction.inCachedGuild() || interaction.guildId !== this.config.guild_id) return;
    const { handler } = this.listener;
    const person = this.personOf(
      interaction.member,
      (interaction.channel?.isThread() ? interaction.channel.parentId : interaction.channelId) ?? '',
      interaction.memberPermissions,
    );

    if (interaction.isAutocomplete()) return this.suggest(interaction, person);
    if (interaction.isButton())
      return this.reply(interaction, () => handler.press(person, interaction.customId));
    if (!interaction.isChatInputCommand()) return;

    const { commandName, options, id } = interaction;
    const invoked = readInvocation(commandName, options.data, handler.commands);
    return this.reply(interaction, () =>
      invoked
        ? handler.perform(person, invoked.command, invoked.input, id)
        : handler.performLine(person, commandName, id),
    );
  }

  /** Discord allows three seconds for the acknowledgement. If that is missed, it tells the person that nothing happened. */
  private async reply(
    interaction: Discord.ButtonInteraction | Discord.ChatInputCommandInteraction,
    act: () => Promise<ChatMessage>,
  ): Promise<void> {
    await interaction.deferReply({ flags: this.library.MessageFlags.Ephemeral });
    await interaction.editReply(draw(await act()));
  }

  private async suggest(interaction: Discord.AutocompleteInteraction, person: Person): Promise<void> {
    const { handler } = this.listener;
    const { command, input, focused } =
      readInvocation(interaction.commandName, interaction.options.data, handler.commands) ?? {};
    const found =
      command && focused ? await handler.suggest(person, command, focused, String(input?.[focused])) : [];
    const offered = found
      .filter(({ value }) => value.length <= LONGEST_SUGGESTION)
      .slice(0, MOST_SUGGESTIONS);
    await interaction.respond(
      offered.map(({ label, value }) => ({ name: shorten(label, LONGEST_SUGGESTION), value })),
    );
  }

  private async handleMessage(message: Discord.Message): Promise<void> {
    const { author, member, channel, reference, guildId, client } = message;
    if (author.bot || message.system || !member || guildId !== this.config.guild_id) return;

    const thread = channel.isThread() ? channel : undefined;
    const person = this.personOf(member, thread?.parentId ?? channel.id, member.permissions);
    const text = message.content.replace(new RegExp(`<@!?${client.user.id}>`, 'g'), '').trim();
    await this.listener.onReply(person, {
      id: message.id,
      to: reference?.messageId,
      thread: thread?.id ?? null,
      at: message.createdTimestamp,
      text,
    });
  }
}
