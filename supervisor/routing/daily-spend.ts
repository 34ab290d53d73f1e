import { Usage } from '../../protocol/events/index.js';
import type { NewEvent } from '../events/index.js';
import type { Sessions } from '../sessions/index.js';

/** In the supervisor's time zone. Swedish dates read like ISO 8601. */
export function today(): string {
  return new Date().toLocaleDateString('sv');
}

function midnight(): Date {
  return new Date(new Date().setHours(0, 0, 0, 0));
}

/** What the sessions have used today. It is read once a day and then kept up, as usage comes in floods. */
export class DailySpend {
  private day = '';
  private since = 0;
  private byMessage = new Map<string, number>();
  private microUsd = 0;

  constructor(private readonly sessions: Pick<Sessions, 'costsSince'>) {}

  now(): { day: string; usd: number } {
    this.turnDay();
    return { day: this.day, usd: this.microUsd / 1e6 };
  }

  /** A message's figure replaces any earlier one. */
  note({ sessionId, at, data }: NewEvent): void {
    const usage = Usage.safeParse(data).data;
    this.turnDay();
    if (usage && Date.parse(at) >= this.since)
      this.put(`${sessionId}/${usage.messageId}`, Math.round((usage.costUsd ?? 0) * 1e6));
  }

  private put(message: string, microUsd: number): void {
    this.microUsd += microUsd - (this.byMessage.get(message) ?? 0);
    this.byMessage.set(message, microUsd);
  }

  private turnDay(): void {
    const start = midnight();
    if (start.getTime() === this.since) return;

    this.day = today();
    this.since = start.getTime();
    this.byMessage = new Map();
    this.microUsd = 0;
    for (const { sessionId, messageId, microUsd } of this.sessions.costsSince(start))
      this.put(`${sessionId}/${messageId}`, microUsd);
  }
}
