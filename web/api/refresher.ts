import type { QueryClient } from '@tanstack/react-query';
import type { Event } from '../../protocol/records/index.js';

/** When a query is read again. */
export interface Freshness extends Record<string, unknown> {
  /** Which events can change its answer. The default is all. */
  concerns?: (event: Event) => boolean;
  /** The least time from one answer to the next reading, however many events come. */
  restMs?: number;
}

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: Freshness;
  }
}

const TICK_MS = 100;
const REST_MS = 600;

/**
 * An event only says that something has changed, and the answer is read again. So a page holds no second copy
 * of the supervisor's rules, and a flood of events costs one request at a time.
 */
export class Refresher {
  private readonly outdated = new Set<string>();
  private isScheduled = false;

  constructor(private readonly cache: QueryClient) {}

  /** With no event, anything may have changed. */
  notice(event?: Event): void {
    for (const { meta, queryHash } of this.cache.getQueryCache().findAll({ type: 'active' })) {
      if (!event || (meta?.concerns?.(event) ?? true)) this.outdated.add(queryHash);
    }
    this.schedule();
  }

  private schedule(): void {
    if (this.isScheduled || this.outdated.size === 0) return;
    this.isScheduled = true;
    setTimeout(() => this.readAgain(), TICK_MS);
  }

  private readAgain(): void {
    this.isScheduled = false;
    for (const hash of this.outdated) {
      const query = this.cache.getQueryCache().get(hash);
      if (query?.isActive()) {
        const { fetchStatus, dataUpdatedAt, errorUpdatedAt } = query.state;
        const restedMs = Date.now() - Math.max(dataUpdatedAt, errorUpdatedAt);
        // A reading that is under way may have begun before the change.
        if (fetchStatus === 'fetching' || restedMs < (query.meta?.restMs ?? REST_MS)) continue;
        void this.cache.refetchQueries({ queryKey: query.queryKey, exact: true });
      }
      this.outdated.delete(hash);
    }
    this.schedule();
  }
}
