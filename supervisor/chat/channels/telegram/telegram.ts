import type { Agent } from 'node:http';
import type * as Grammy from 'grammy';
import { aborted } from '../../../../platform/daemon.js';
import { proxyAgentFor } from '../../../../platform/proxy/agents.js';
import { pause } from '../../../../platform/waiting.js';
import { toUnderscoreName } from '../../../../protocol/arguments/chat-line.js';
import type { TelegramConfig } from '../../../../protocol/config/chats/telegram.js';
import { messageOf } from '../../../../protocol/errors.js';
import { badToken, ChannelFailure, outage, rateLimit, REQUEST_LIMIT_MS } from '../failure.js';
import { publishMenu } from '../menu.js';
import type { Chat, ChatDescriptor, ChatMessage, ChatListener, Place, Posted } from '../port.js';
import { draw } from './drawing.js';
import { menuOf } from './menu.js';
import { handleUpdates } from './updates.js';

const API_URL = 'https://api.telegram.org';
const POLL_SECONDS = 30;
const CONFLICT = 409;
const ANSWER_TRIES = 3;
const BAD_CHANNEL =
  /chat not found|upgraded to a supergroup|not enough rights|no rights|CHAT_\w+|TOPIC_CLOSED/;

export const telegram: ChatDescriptor<TelegramConfig> = {
  open: async (config) =>
    new TelegramChat(await import('grammy'), config, await proxyAgentFor(config.api_url ?? API_URL)),
  commandPrefix: '/',
  spellCommand: toUnderscoreName,
  isPublic: true,
};

/** Telegram has no threads in an ordinary chat, so a run's messages are replies to its first one. */
class TelegramChat implements Chat {
  private readonly api: Grammy.Api;
  /** Another program polls with this token. Only a full-length poll without a conflict shows that it has stopped. */
  private hasOtherPoller = false;

  constructor(
    private readonly library: typeof Grammy,
    private readonly config: TelegramConfig,
    private readonly proxyAgent: Agent | undefined,
  ) {
    this.api = new library.Api(config.bot_token, this.clientOptions(0));
  }

  async post({ channel, thread }: Place, message: ChatMessage): Promise<Posted> {
    const { html, settings } = draw(message);
    const reply = thread !== null && {
      reply_parameters: { message_id: Number(thread), allow_sending_without_reply: true },
    };
    const { message_id } = await this.api.sendMessage(channel, html, { ...settings, ...reply });
    return { channel, thread, id: String(message_id) };
  }

  async edit({ channel, id }: Posted, message: ChatMessage): Promise<void> {
    const { html, settings } = draw(message);
    await this.api.editMessageText(channel, Number(id), html, settings).catch((error: unknown) => {
      if (!messageOf(error).includes('message is not modified')) throw error;
    });
  }

  async listen(listener: ChatListener, signal: AbortSignal): Promise<void> {
    // Fetched here, as grammY would retry for ever in silence.
    const botInfo = await this.api.getMe();
    void publishMenu(() => this.api.setMyCommands(menuOf(listener.handler.commands)), this, listener, signal);

    const bot = new this.library.Bot(this.config.bot_token, {
      botInfo,
      client: this.clientOptions(POLL_SECONDS),
    });
    bot.api.config.use(this.watchPolls(listener));
    handleUpdates(bot, listener, (place, message) => this.answer(place, message));
    const polling = bot.start({
      timeout: POLL_SECONDS,
      allowed_updates: ['message', 'callback_query'],
    });
    await Promise.race([polling, aborted(signal)]);
    await bot.stop();
  }

  explain(error: unknown): ChannelFailure {
    if (error instanceof this.library.HttpError) return outage(error.error);
    if (!(error instanceof this.library.GrammyError)) return outage(error);

    const { error_code: status, description, parameters } = error;
    if (status === 429) return rateLimit(parameters.retry_after ?? 5);
    if (status === 401 || status === 404) return badToken(description, 'telegram.bot_token');
    if (status === CONFLICT)
      return new ChannelFailure(
        'setup',
        description,
        'Another program uses this bot. Give Hal one of its own.',
      );
    if (status === 403 || BAD_CHANNEL.test(description))
      return new ChannelFailure(
        'setup',
        description,
        'Add the bot to that chat, or write to it first, and check the id with /id.',
      );
    return new ChannelFailure(status === 400 ? 'message' : 'outage', description);
  }

  /** grammY retries a failed poll by itself, and tells nobody. */
  private watchPolls({ onState }: ChatListener): Grammy.Transformer {
    let lastPollWorked = false;
    return async (call, method, payload, signal) => {
      if (method !== 'getUpdates') return call(method, payload, signal);
      try {
        // The first poll returns at once, so that the state is known early.
        const answer = await call(
          method,
          lastPollWorked || this.hasOtherPoller ? payload : { ...payload, timeout: 0 },
          signal,
        );
        lastPollWorked = answer.ok;
        this.hasOtherPoller = !answer.ok && answer.error_code === CONFLICT;
        onState(answer.ok ? undefined : this.explain(new this.library.GrammyError('', answer, method, {})));
        return answer;
      } catch (error) {
        lastPollWorked = false;
        onState(this.explain(error));
        throw error;
      }
    };
  }

  /** An answer is an ordinary message here, and counts towards the chat's rate limit. */
  private async answer(place: Place, message: ChatMessage): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        await this.post(place, message);
        return;
      } catch (error) {
        const { kind, retryAfterMs } = this.explain(error);
        if (kind !== 'rate_limit' || tries === ANSWER_TRIES) throw error;
        await pause(retryAfterMs);
      }
    }
  }

  private clientOptions(pollSeconds: number): Grammy.ApiClientOptions {
    return {
      timeoutSeconds: pollSeconds + REQUEST_LIMIT_MS / 1000,
      apiRoot: (this.config.api_url ?? API_URL).replace(/\/+$/, ''),
      ...(this.proxyAgent && { baseFetchConfig: { agent: this.proxyAgent } }),
    };
  }
}
