import type * as Discord from 'discord.js';
import * as z from 'zod';
import { sha256 } from '../../../../platform/hash.js';
import type { DiscordConfig } from '../../../../protocol/config/chats/discord.js';
import { oneLine } from '../../../../protocol/text.js';
import { badToken, ChannelFailure, outage, REQUEST_LIMIT_MS } from '../failure.js';
import { publishMenu } from '../menu.js';
import type { Chat, ChatDescriptor, ChatListener, ChatMessage, Posted, PostOptions } from '../port.js';
import { slashCommandsOf } from './commands.js';
import { draw } from './drawing.js';
import { Gateway } from './gateway.js';
import { importDiscord } from './library.js';

const CODES = { unknownMessage: 10008, threadArchived: 50083, threadExists: 160004, threadLocked: 160005 };
const PERMISSIONS = [
  'ViewChannel',
  'SendMessages',
  'EmbedLinks',
  'ReadMessageHistory',
  'CreatePublicThreads',
  'SendMessagesInThreads',
] as const;
const LONGEST_NONCE = 25;
const A_WEEK_IN_MINUTES = 10_080;

const Identified = z.object({ id: z.string() });

export const discord: ChatDescriptor<DiscordConfig> = {
  open: async (config) => new DiscordChat(await importDiscord(), config),
  commandPrefix: '/',
  hasRoles: true,
};

/** Sends over REST, so that messages go out even while the gateway is disconnected. */
class DiscordChat implements Chat {
  private readonly settings: Partial<Discord.RESTOptions>;
  private readonly client: Discord.REST;

  constructor(
    private readonly library: typeof Discord,
    private readonly config: DiscordConfig,
  ) {
    this.settings = {
      timeout: REQUEST_LIMIT_MS,
      ...(config.api_url && { api: config.api_url.replace(/\/+$/, '') }),
    };
    // The outbox does the retrying.
    this.client = new library.REST({ ...this.settings, retries: 0 });
  }

  async post({ channel, thread, key }: PostOptions, message: ChatMessage): Promise<Posted> {
    const nonce = sha256(key, LONGEST_NONCE);
    const body = { ...draw(message), allowed_mentions: { parse: [] }, nonce, enforce_nonce: true };
    const postTo = async (place: string | null): Promise<Posted> => {
      const { id } = Identified.parse(
        await this.rest.post(this.library.Routes.channelMessages(place ?? channel), { body }),
      );
      return { channel, thread: place, id };
    };

    if (thread === null) return postTo(null);
    // A person may have deleted or locked the thread, or the bot may not make any.
    return postTo(thread).catch((error: unknown) => {
      if (this.explain(error).kind !== 'setup') throw error;
      return postTo(null);
    });
  }

  /** Only top-level messages are edited, so an archived thread cannot get in the way. */
  async edit({ channel, thread, id }: Posted, message: ChatMessage): Promise<void> {
    const body = { ...draw(message), allowed_mentions: { parse: [] } };
    await this.rest.patch(this.library.Routes.channelMessage(thread ?? channel, id), { body });
  }

  async openThread({ channel, id }: Posted, title: string): Promise<void> {
    const body = { name: oneLine(title, 100), auto_archive_duration: A_WEEK_IN_MINUTES };
    try {
      await this.rest.post(this.library.Routes.threads(channel, id), { body });
    } catch (error) {
      if (this.codeOf(error) === CODES.threadExists) return;
      const { kind, message } = this.explain(error);
      // Without threads, messages go to the channel itself, so this must not block it.
      if (kind !== 'setup') throw error;
      throw new ChannelFailure(
        'message',
        `No thread can be made: ${message}`,
        'Let the bot create public threads there.',
      );
    }
  }

  async listen(listener: ChatListener, signal: AbortSignal): Promise<void> {
    const { Routes } = this.library;
    const { guild_id } = this.config;
    const { id } = Identified.parse(await this.rest.get(Routes.user()));
    const commandsRoute = Routes.applicationGuildCommands(id, guild_id);
    try {
      await this.rest.get(commandsRoute);
    } catch (error) {
      if (this.explain(error).kind !== 'setup') throw error;
      throw new ChannelFailure(
        'setup',
        `The bot is not on the server ${guild_id}`,
        `Invite it: ${this.invitation(id)}`,
      );
    }
    const body = slashCommandsOf(listener.handler.commands);
    void publishMenu(() => this.rest.put(commandsRoute, { body }), this, listener, signal);
    await new Gateway(this.library, this.config, this.settings, listener).listen(signal);
  }

  explain(error: unknown): ChannelFailure {
    if (!(error instanceof this.library.DiscordAPIError)) return outage(error);
    const { status, code, message } = error;
    if (status === 401) return badToken(message, 'discord.bot_token');
    if (
      code === CODES.unknownMessage ||
      (status === 400 && code !== CODES.threadLocked && code !== CODES.threadArchived)
    )
      return new ChannelFailure('message', oneLine(message, 300));
    return new ChannelFailure(
      'setup',
      message,
      'Check the id of the channel, and that the bot may see it, write there and embed links.',
    );
  }

  /** The client forgets its token at the first 401. */
  private get rest(): Discord.REST {
    return this.client.setToken(this.config.bot_token);
  }

  private codeOf(error: unknown): number | string | undefined {
    return error instanceof this.library.DiscordAPIError ? error.code : undefined;
  }

  private invitation(applicationId: string): string {
    const query = new URLSearchParams({
      client_id: applicationId,
      scope: 'bot applications.commands',
      permissions: String(new this.library.PermissionsBitField(PERMISSIONS).bitfield),
      guild_id: this.config.guild_id,
    });
    return `https://discord.com/oauth2/authorize?${query.toString()}`;
  }
}
