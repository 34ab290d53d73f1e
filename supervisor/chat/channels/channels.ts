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
import { openChat } from './descriptors.js';
import { ChannelFailure, outage } from './failure.js';
import { ChannelHealth } from './health.js';
import type { Chat, ChatListener, Posted } from './port.js';

const RESEND = { firstMs: 500, ceilingMs: 30_000 };
/** Discord resets the token of a bot that connects over a thousand times a day. */
const RECONNECT = { firstMs: 500, ceilingMs: 300_000 };
const SHUTDOWN_GRACE_MS = 2000;

/**
 * How a service's refusal counts. A `minor` message (an edit, a thread) is dropped, and never blocks the channel.
 * Every working channel accepts a `plain` line, so refusing one marks the channel as broken.
 */
export type MessageWeight = 'minor' | 'usual' | 'plain';

export interface ChatChannel {
  name: ChatName;
  /** The channel's id at the service. */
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
  private readonly reconnectWaits = new Map<ChatName, AbortController>();
  private readonly inFlight = new Set<Promise<unknown>>();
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
    const chat = this.opened.get(name) ?? openChat(name, this.config[name]);
    this.opened.set(name, chat);
    return chat;
  }

  connectionOf(name: ChatName): ChannelFailure | null | undefined {
    return this.connections.get(name);
  }

  /** Skips the backoff, for a person who has just fixed the setup. */
  reconnectNow(name: ChatName): void {
    const wait = this.reconnectWaits.get(name);
    if (wait) this.connections.delete(name);
    wait?.abort();
  }

  async explain(target: string, error: unknown): Promise<ChannelFailure> {
    const name = this.channelOf(target)?.name;
    return name ? (await this.chat(name)).explain(error) : outage(error);
  }

  /** Gives false if the service will never accept this message. If it may later, this waits and rejects. */
  async deliver(
    target: string,
    send: () => Promise<void>,
    weight: MessageWeight = 'usual',
  ): Promise<boolean> {
    try {
      await this.track(send());
      this.health.recordSuccess(target);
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
      const failures = this.health.recordFailure(target, `Messages for ${target} are held back`, failure);
      await pause(Math.max(failure.retryAfterMs, backoffMs(failures - 1, RESEND)), this.stopping.signal);
      throw new HalError('unreachable', this.health.describe(failure).message);
    }
  }

  /** Edits a posted message, or opens its thread. Does nothing if the config has given the target another channel. */
  async amend(
    target: string,
    posted: Posted,
    change: (chat: Chat) => Promise<void> | undefined,
  ): Promise<void> {
    const place = this.channelOf(target);
    if (place?.channel === posted.channel)
      await this.deliver(target, async () => change(await this.chat(place.name)), 'minor');
  }

  /** Connects in the background. */
  start(listener: Pick<ChatListener, 'handler' | 'onReply'>): void {
    this.health.clearAllBut([...this.targets, ...this.chatNames]);
    for (const name of this.chatNames) {
      this.stayConnected(name, listener).catch((err: unknown) =>
        this.log.error({ err }, `${name} could not be loaded.`),
      );
    }
  }

  /** Waits briefly for sends in flight: one that is sent but not recorded would be sent again after a restart. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.race([Promise.allSettled(this.inFlight), pause(SHUTDOWN_GRACE_MS)]);
  }

  private async track(work: Promise<void>): Promise<void> {
    this.inFlight.add(work);
    await work.finally(() => this.inFlight.delete(work));
  }

  private async stayConnected(
    name: ChatName,
    listener: Pick<ChatListener, 'handler' | 'onReply'>,
  ): Promise<void> {
    const { signal } = this.stopping;
    const chat = await this.chat(name);
    const warn = (consequence: string, error: unknown): void =>
      this.log.warn(`${consequence}: ${this.health.describe(chat.explain(error)).message}`);
    const wholeListener: ChatListener = {
      ...listener,
      onState: (problem) => this.recordConnection(name, problem),
      onError: (error) => warn(`An answer on ${name} was not given`, error),
      onMenuError: (error) => warn(`The menu of commands on ${name} was not updated`, error),
      onRefreshError: (error) => warn(`The connection to ${name} was not renewed ahead of its end`, error),
    };

    for (let failures = 0; !signal.aborted; failures++) {
      const startedAt = performance.now();
      const ended = new AbortController();
      try {
        await this.track(chat.listen(wholeListener, AbortSignal.any([signal, ended.signal])));
        failures = 0;
      } catch (error) {
        this.recordConnection(name, chat.explain(error));
        if (performance.now() - startedAt > RECONNECT.ceilingMs) failures = 0;
      }
      ended.abort();
      const wait = new AbortController();
      this.reconnectWaits.set(name, wait);
      await pause(backoffMs(failures, RECONNECT), AbortSignal.any([signal, wait.signal]));
      this.reconnectWaits.delete(name);
    }
  }

  private recordConnection(name: ChatName, failure: ChannelFailure | undefined): void {
    if (this.stopping.signal.aborted || (!failure && this.connections.get(name) === null)) return;
    this.connections.set(name, failure ?? null);
    try {
      if (failure) this.health.recordFailure(name, `Hal does not hear everything on ${name}`, failure);
      else this.health.recordSuccess(name);
    } catch (err) {
      this.log.warn({ err }, `The state of ${name} could not be recorded.`);
    }
  }
}
