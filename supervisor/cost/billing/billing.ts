import type { BillingInput } from '../../../activities/index.js';
import type { ProvidersConfig } from '../../../protocol/config/cost.js';
import type { Alerts, Capability, CoreServices } from '../../core/index.js';
import { anthropicReader } from './anthropic.js';
import { googleReader } from './google.js';
import { openaiReader } from './openai.js';
import { alertCauseOf, Poller } from './poller.js';
import type { BillReader } from './reader.js';
import { type Bill, BillTable } from './table.js';

const PROVIDERS: (keyof ProvidersConfig)[] = ['anthropic', 'openai', 'google'];
/** What a slow poll may take before its bill counts as overdue. */
const GRACE_MS = 5 * 60_000;

export interface BillingState {
  provider: string;
  /** Of its days. */
  timezone: string;
  /** The first and the last day for which the bill is known, or null. Such a day with no line cost nothing. */
  coversFrom: string | null;
  coversTo: string | null;
  fetchedAt: string | null;
  /** The polls fail, or two in a row have not happened. */
  stale: boolean;
  problem: string | null;
}

/** Of the configured providers only. */
export interface Bills {
  between(firstDay: string, lastDay: string): Bill[];
  states(): BillingState[];
}

/** Keeps a copy of each provider's bill, by day and model. */
export function createBilling(deps: CoreServices): Capability & { bills: Bills } {
  const { store, alerts, workflows } = deps;
  const config = deps.config.cost;
  const everyMs = config.poll_interval_minutes * 60_000;
  const readers = readersOf(config.providers);
  const table = new BillTable(store);
  const poller = new Poller({ ...deps, readers, table });

  for (const provider of PROVIDERS) {
    const input: BillingInput = { provider, everyMs };
    const when = readers.has(provider) ? { everyMs } : null;
    workflows.schedule({ id: `billing-${provider}`, workflowType: 'billing', input, when, atStart: true });
  }

  return {
    bills: {
      between: (firstDay, lastDay) =>
        table.between(firstDay, lastDay).filter(({ provider }) => readers.has(provider)),
      states: () => [...readers.keys()].map((provider) => stateOf(provider, table, alerts, everyMs)),
    },
    activities: {
      readBill: (provider) => poller.read(provider),
      reportBillProblem: async (provider, problem) => poller.report(provider, problem),
    },
    start() {
      for (const provider of PROVIDERS) if (!readers.has(provider)) alerts.clear(alertCauseOf(provider));
    },
    stop: () => poller.stop(),
  };
}

function readersOf({ anthropic, openai, google }: ProvidersConfig): Map<string, BillReader> {
  const readers = new Map<string, BillReader>();
  if (anthropic) readers.set('anthropic', anthropicReader(anthropic));
  if (openai) readers.set('openai', openaiReader(openai));
  if (google) readers.set('google', googleReader(google));
  return readers;
}

function stateOf(provider: string, table: BillTable, alerts: Alerts, everyMs: number): BillingState {
  const { coversFrom = null, coversTo = null, fetchedAt = null } = table.coverageOf(provider) ?? {};
  const problem = alerts.list().find(({ cause }) => cause === alertCauseOf(provider))?.message ?? null;
  const isOverdue = fetchedAt !== null && Date.now() - Date.parse(fetchedAt) > 2 * everyMs + GRACE_MS;
  const stale = problem !== null || isOverdue;
  return { provider, timezone: 'UTC', coversFrom, coversTo, fetchedAt, stale, problem };
}
