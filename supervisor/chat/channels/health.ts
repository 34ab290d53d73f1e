import type { Logger } from '../../../platform/log.js';
import { sentence } from '../../../protocol/text.js';
import type { Alerts } from '../../core/index.js';
import type { ChannelFailure } from './failure.js';

/** The prefix of the `cause` of every channel alert. */
export const CHANNEL_ALERTS = 'channel/';

const FAILURES_BEFORE_ALERT = 3;

/** Shows in `status` which channels and chats do not work. */
export class ChannelHealth {
  private readonly failures = new Map<string, number>();

  constructor(
    private readonly alerts: Alerts,
    private readonly log: Logger,
    private readonly secrets: string[],
  ) {}

  /** Some libraries put a request's address, with its token, in their errors. */
  describe({ message, hint }: ChannelFailure): { message: string; hint: string } {
    return {
      message: sentence(this.secrets.reduce((text, secret) => text.replaceAll(secret, '[masked]'), message)),
      hint,
    };
  }

  /** Gives how often it has failed in a row. */
  recordFailure(name: string, consequence: string, failure: ChannelFailure): number {
    const count = (this.failures.get(name) ?? 0) + 1;
    this.failures.set(name, count);
    if (failure.kind === 'setup' || (failure.kind === 'outage' && count >= FAILURES_BEFORE_ALERT)) {
      const { message, hint } = this.describe(failure);
      if (!this.alerts.isRaised(CHANNEL_ALERTS + name)) this.log.warn(`${consequence}: ${message} ${hint}`);
      this.alerts.raise(CHANNEL_ALERTS + name, { message: `${consequence}: ${message}`, hint });
    }
    return count;
  }

  recordSuccess(name: string): void {
    this.failures.delete(name);
    this.alerts.clear(CHANNEL_ALERTS + name);
  }

  /** Clears the alerts of channels that are no longer configured. */
  clearAllBut(names: string[]): void {
    this.alerts.clearOthers(CHANNEL_ALERTS, names);
  }
}
