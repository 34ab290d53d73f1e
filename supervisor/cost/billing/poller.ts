import type { BillProblem, BillReading } from '../../../activities/index.js';
import { withTimeLimit } from '../../../platform/waiting.js';
import type { CoreServices } from '../../core/index.js';
import { dayOf } from './days.js';
import { dueDays } from './due-days.js';
import { BillFailure, outage } from './failure.js';
import type { BillReader } from './reader.js';
import type { BillTable } from './table.js';

/** For all the pages of one reading. */
const READING_LIMIT_MS = 120_000;

export const alertCauseOf = (provider: string): string => `billing/${provider}`;

export type PollerDeps = CoreServices & { readers: Map<string, BillReader>; table: BillTable };

/** The steps of the `billing` workflow, which may outlive its provider's place in the config. */
export class Poller {
  private readonly stopping = new AbortController();

  constructor(private readonly deps: PollerDeps) {}

  async read(provider: string): Promise<BillReading> {
    const reader = this.deps.readers.get(provider);
    if (reader === undefined) return { result: 'not_configured' };

    try {
      return await this.readAndStore(provider, reader);
    } catch (error) {
      // A stop is not the provider's fault: Temporal repeats the step after the next start.
      if (!(error instanceof BillFailure) || this.stopping.signal.aborted) throw error;
      return { result: 'failed', problem: error.problemOf(provider) };
    }
  }

  report(provider: string, problem: BillProblem): void {
    if (this.deps.readers.has(provider)) this.deps.alerts.raise(alertCauseOf(provider), problem);
  }

  stop(): void {
    this.stopping.abort();
  }

  private async readAndStore(provider: string, reader: BillReader): Promise<BillReading> {
    const { table, store, alerts } = this.deps;
    const today = dayOf(Date.now());
    const due = dueDays(table.coverageOf(provider), reader.scope, today);
    const { lines, lastDay } = await withTimeLimit(
      (signal) => reader.read(due, AbortSignal.any([this.stopping.signal, signal])),
      READING_LIMIT_MS,
      () => outage('its pages do not arrive in time'),
    );

    const billed = { firstDay: due.firstDay, lastDay };
    store.transaction(() => {
      table.replace(provider, reader.scope, billed, lines);
      alerts.clear(alertCauseOf(provider));
    });
    return { result: 'stored', ...billed, hasMore: lastDay === due.lastDay && lastDay < today };
  }
}
