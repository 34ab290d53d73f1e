import type * as Bolt from '@slack/bolt';
import { aborted } from '../../../../platform/daemon.js';
import type { SlackConfig } from '../../../../protocol/config/chats/slack.js';
import { badToken, ChannelFailure, outage, rateLimit, REQUEST_LIMIT_MS } from '../failure.js';
import type { Chat, ChatDescriptor, ChatMessage, ChatListener, Posted, PostOptions } from '../port.js';
import { draw, type Drawing } from './drawing.js';
import { listenOnSocket } from './socket.js';

const ALERTS_ONLY = 'Slack gets alerts only: commands, buttons and replies need channels.slack.app_token.';

const BAD_TOKEN =
  /^(invalid_auth|not_authed|account_inactive|token_(revoked|expired)|not_allowed_token_type)$/;
const BAD_MESSAGE =
  /^(invalid_(blocks|arg)|msg_|no_text|message_not_found|cant_update_message|edit_window_closed|cannot_reply)/;
const TRANSIENT = /^(internal_error|fatal_error|service_unavailable|request_timeout|rate_?limited)$/;

export const slack: ChatDescriptor<SlackConfig> = {
  open: async (config) => new SlackChat(await import('@slack/bolt'), config),
  commandPrefix: '/hal ',
};

class SlackChat implements Chat {
  private readonly logger: Bolt.Logger;
  private readonly clientOptions: Bolt.webApi.WebClientOptions;
  private readonly client: Bolt.webApi.WebClient;

  constructor(
    private readonly library: typeof Bolt,
    private readonly config: SlackConfig,
  ) {
    // Bolt throws what matters. Its log would be plain text among the supervisor's JSON lines.
    const ignore = (): void => {};
    this.logger = {
      debug: ignore,
      info: ignore,
      warn: ignore,
      error: ignore,
      setLevel: ignore,
      setName: ignore,
      getLevel: () => library.LogLevel.ERROR,
    };
    this.clientOptions = {
      slackApiUrl: config.api_url,
      logger: this.logger,
      timeout: REQUEST_LIMIT_MS,
      // The outbox does the retrying.
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
    };
    this.client = new library.webApi.WebClient(config.bot_token, this.clientOptions);
  }

  get sendOnlyNotice(): string | undefined {
    return this.config.app_token === undefined ? ALERTS_ONLY : undefined;
  }

  async post({ channel, thread }: PostOptions, message: ChatMessage): Promise<Posted> {
    const content = { channel, ...this.draw(message), unfurl_links: false, unfurl_media: false };
    const { ts = '' } = await this.client.chat.postMessage(
      thread === null ? content : { ...content, thread_ts: thread },
    );
    return { channel, thread, id: ts };
  }

  async edit({ channel, id }: Posted, message: ChatMessage): Promise<void> {
    await this.client.chat.update({ channel, ts: id, ...this.draw(message) });
  }

  async listen(listener: ChatListener, signal: AbortSignal): Promise<void> {
    const { bot_token: token, app_token: appToken } = this.config;
    await this.client.auth.test();
    if (appToken === undefined) {
      listener.onState();
      return aborted(signal);
    }

    const { clientOptions, logger } = this;
    return listenOnSocket(this.library, { token, appToken, clientOptions, logger }, listener, signal).catch(
      (error: unknown) => {
        const code = this.codeOf(error);
        throw code !== undefined && BAD_TOKEN.test(code) ? badToken(code, 'slack.app_token') : error;
      },
    );
  }

  explain(error: unknown): ChannelFailure {
    if (error instanceof this.library.webApi.WebAPIRateLimitedError) return rateLimit(error.retryAfter);
    const code = this.codeOf(error);
    if (code === undefined || TRANSIENT.test(code)) return outage(error ?? 'The connection was closed');
    if (BAD_TOKEN.test(code)) return badToken(code, 'slack.bot_token');
    if (BAD_MESSAGE.test(code)) return new ChannelFailure('message', `Slack answers ${code}`);

    const hint =
      code === 'missing_scope'
        ? "Give the app the scopes of Hal's manifest, and install it again."
        : 'Check the id of the channel, and `/invite` the app there.';
    return new ChannelFailure('setup', `Slack answers ${code}`, hint);
  }

  private codeOf(error: unknown): string | undefined {
    return error instanceof this.library.webApi.WebAPIPlatformError ? error.data.error : undefined;
  }

  /** Without an app token no press would arrive, so only link buttons are kept. */
  private draw(message: ChatMessage): Drawing {
    const links = message.buttons.filter((button) => 'url' in button);
    if (this.config.app_token !== undefined || links.length === message.buttons.length) return draw(message);
    return draw({
      ...message,
      buttons: links,
      fields: [...message.fields, { label: 'Use halctl', value: ALERTS_ONLY }],
    });
  }
}
