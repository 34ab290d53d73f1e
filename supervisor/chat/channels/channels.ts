import type { Logger } from '../../../platform/log.js';
import { backoffMs, pause } from '../../../platform/waiting.js';
import {
  type ChannelsConfig,
  type ChatName,
  CHATS,
  targetOf,
  targetsOf,
} from '../../../protocol/config/channels.js';
import { channelSecretsOf } from '../../../protocol/config/secrets.js';
import { HalError } from '../../../protocol/errors.js';
import type { Alerts } from '../../core/index.js';
import { openDiscord } from './discord/discord.js';
import { ChannelFailure, outage } from './failure.js';
import { ChannelHealth } from './health.js';
import type { Chat, Listener } from './port.js';
import { openSlack } from './slack/slack.js';
import { openTelegram } from './telegram/telegram.js';

const RESEND = { firstMs: 500, ceilingMs: 30_000 };
/** Discord resets the token of a bot that connects over a thousand times a day. */
const RECONNECT = { firstMs: 500, ceilingMs: 300_000 };
const LAST_ANSWERS_MS = 2000;

/**
 * What a refusal means. A `minor` edit or thread must not hold up the channel, whatever is wrong. Any channel that
 * works takes a `plain` line, so its refusal shows that the channel is dead.
 */
export type Weight = 'minor' | 'usual' | 'plain';

export interface ChatChannel {
  name: ChatName;
  /** The service's id of it. */
  channel: string;
}

/** The configured services. A chat's library is loaded only if that chat is among them. */
export class Channels {
  readonly targets: string[];
  readonly chatNames: ChatName[];
  readonly health: ChannelHealth;

  private readonly opened = new Map<ChatName, Promise<Chat>>();
  /** By chat, what keeps its commands from working, or null. One that is still connecting has no entry. */
  private readonly connections = new Map<ChatName, ChannelFailure | null>();
  private readonly waits = new Map<ChatName, AbortController>();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly stopping = new AbortController();

  constructor(
    readonly config: ChannelsConfig,
    alerts: Alerts,
    private readonly log: Logger,
  ) {
    this.health = new ChannelHealth(alerts, log, channelSecretsOf(config));
    this.targets = targetsOf(config);
    this.chatNames = CHATS.filter((name) => config[name]);
  }

  /** Gives undefined for n8n, and for a target that the config no longer has. */
  channelOf(target: string): ChatChannel | undefined {
    const [prefix, label = ''] = target.split('#');
    const name = this.chatNames.find((candidate) => candidate === prefix);
    const channel = name && this.targets.includes(target) ? this.config[name]?.channels[label] : undefined;
    return name && channel !== undefined ? { name, channel } : undefined;
  }

  /** The first, if one channel has several names. */
  targetOf({ name, channel }: ChatChannel): string | undefined {
    return targetOf(this.config, name, channel);
  }

  chat(name: ChatName): Promise<Chat> {
    const chat = this.opened.get(name) ?? openChat(name, this.config);
    this.opened.set(name, chat);
    return chat;
  }

  connectionOf(name: ChatName): ChannelFailure | null | undefined {
    return this.connections.get(name);
  }

  /** For a person who has just mended something. A chat that waits to connect again does so at once. */
  reconnectNow(name: ChatName): void {
    const wait = this.waits.get(name);
    if (wait) this.connections.delete(name);
    wait?.abort();
  }

  async explain(target: string, error: unknown): Promise<ChannelFailure> {
    const name = this.channelOf(target)?.name;
    return name ? (await this.chat(name)).explain(error) : outage(error);
  }

  /**
   * For the outbox: it gives false if the service will never take this message, and rejects, after a fitting wait,
   * if it may later.
   */
  async deliver(target: string, send: () => Promise<void>, weight: Weight = 'usual'): Promise<boolean> {
    try {
      await this.track(send());
      this.health.works(target);
      return true;
    } catch (error) {
      const found = await this.explain(target, error);
      const failure =
        found.kind === 'message' && weight === 'plain'
          ? new ChannelFailure('setup', found.message, found.hint)
          : found;
      if (failure.kind === 'message' || (failure.kind === 'setup' && weight === 'minor')) {
        this.log.warn(`${target} refuses a message: ${this.health.describe(failure).message}`);
        return false;
      }
      const failures = this.health.failed(target, `Messages for ${target} are held back`, failure);
      await pause(Math.max(failure.retryAfterMs, backoffMs(failures - 1, RESEND)), this.stopping.signal);
      throw new HalError('unreachable', this.health.describe(failure).message);
    }
  }

  /** It does not wait for any service. */
  start(listener: Pick<Listener, 'desk' | 'onReply'>): void {
    this.health.forgetAllBut([...this.targets, ...this.chatNames]);
    for (const name of this.chatNames) {
      this.stayConnected(name, listener).catch((err: unknown) =>
        this.log.error({ err }, `${name} could not be loaded.`),
      );
    }
  }

  /** A message that has left and is not recorded yet would be sent again after the next start. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.race([Promise.allSettled(this.underWay), pause(LAST_ANSWERS_MS)]);
  }

  private async track(work: Promise<void>): Promise<void> {
    this.underWay.add(work);
    await work.finally(() => this.underWay.delete(work));
  }

  private async stayConnected(name: ChatName, listener: Pick<Listener, 'desk' | 'onReply'>): Promise<void> {
    const { signal } = this.stopping;
    const chat = await this.chat(name);
    const onError = (error: unknown): void =>
      this.log.warn(
        `An answer on ${name} was not given: ${this.health.describe(chat.explain(error)).message}`,
      );

    for (let failures = 0; !signal.aborted; failures++) {
      const startedAt = performance.now();
      try {
        await this.track(
          chat.listen(
            { ...listener, onError, onState: (problem) => this.noteConnection(name, problem) },
            signal,
          ),
        );
        failures = 0;
      } catch (error) {
        this.noteConnection(name, chat.explain(error));
        if (performance.now() - startedAt > RECONNECT.ceilingMs) failures = 0;
      }
      const wait = new AbortController();
      this.waits.set(name, wait);
      await pause(backoffMs(failures, RECONNECT), AbortSignal.any([signal, wait.signal]));
      this.waits.delete(name);
    }
  }

  private noteConnection(name: ChatName, failure: ChannelFailure | undefined): void {
    if (this.stopping.signal.aborted || (!failure && this.connections.get(name) === null)) return;
    this.connections.set(name, failure ?? null);
    try {
      if (failure) this.health.failed(name, `Hal does not hear everything on ${name}`, failure);
      else this.health.works(name);
    } catch (err) {
      this.log.warn({ err }, `The state of ${name} could not be recorded.`);
    }
  }
}

async function openChat(name: ChatName, { discord, slack, telegram }: ChannelsConfig): Promise<Chat> {
  if (name === 'discord' && discord) return openDiscord(discord);
  if (name === 'slack' && slack) return openSlack(slack);
  if (name === 'telegram' && telegram) return openTelegram(telegram);
  throw new Error(`${name} is not configured.`);
}
