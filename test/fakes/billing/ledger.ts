// The ledger behind the billing fake, and the totals a correct poller must reach.
// Money is whole micro-dollars (1 USD = 1,000,000), so sums are exact. Prices are made up.

const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
const TOKEN_KINDS = ['input', 'cacheRead', 'cacheWrite', 'output'];

/** 'YYYY-MM-DD' in UTC. */
export const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10);
export const sumOf = (rows, pick) => rows.reduce((sum, row) => sum + pick(row), 0);

/** Micro-dollars per ten tokens. `input` means uncached input everywhere in the ledger. */
const PRICES = { input: 30, cacheRead: 3, cacheWrite: 37, output: 150 };

/** `account` is an Anthropic workspace (null: the default one), an OpenAI project or a Google project. */
const SOURCES = [
  { provider: 'anthropic', model: 'claude-sonnet-4-5-20250929', account: null },
  { provider: 'anthropic', model: 'claude-haiku-4-5-20251001', account: 'wrkspc_agents' },
  { provider: 'openai', model: 'gpt-5-2025-08-07', account: 'proj_default' },
  { provider: 'openai', model: 'gpt-5-mini-2025-08-07', account: 'proj_agents' },
  { provider: 'google', model: 'Gemini 2.5 Pro', account: 'hal-test', service: 'Vertex AI' },
  { provider: 'google', model: 'Gemini 2.5 Flash', account: 'hal-test', service: 'Gemini API' },
  { provider: 'google', model: 'E2 Instance Core', account: 'hal-test', service: 'Compute Engine' },
];

const costOfKind = (row, kind) => Math.round((row.tokens[kind] * PRICES[kind]) / 10);
export const grossCost = (row) => sumOf(TOKEN_KINDS, (kind) => costOfKind(row, kind));

/** One ledger row; whatever is left out comes from the provider's first source. */
export function ledgerRow({ provider, day, hour = 0, tokens, creditMicros = 0, ...rest }) {
  const source = SOURCES.find((candidate) => candidate.provider === provider);
  const allTokens = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, ...tokens };
  return { ...source, ...rest, day, at: Date.parse(day) + hour * HOUR_MS, tokens: allTokens, creditMicros };
}

/** Rows for `days` days ending on `today`. Amounts depend only on a day's age; the days aged 2, 7, 12, ... are empty. */
export function generateLedger(today: string, days: number) {
  const rows = [];
  for (let age = days - 1; age >= 0; age -= 1) {
    if (age % 5 === 2) continue;
    SOURCES.forEach((source, index) => {
      const scale = 1 + ((age * 7 + index * 3) % 11);
      const cacheWrite = source.provider === 'anthropic' ? 20_010 * scale : 0;
      rows.push(
        ledgerRow({
          ...source,
          day: dayOf(Date.parse(today) - age * DAY_MS),
          hour: age === 0 ? 0 : (age + index * 5) % 24,
          tokens: { input: 41_230 * scale, cacheRead: 300_070 * scale, cacheWrite, output: 9_110 * scale },
          creditMicros: source.service === 'Vertex AI' ? -50_000 * scale : 0,
        }),
      );
    });
  }
  return rows;
}

export interface Range {
  from?: string;
  to?: string;
  /** Google only. */
  services?: string[];
}

/** Totals for one provider from `from` to `to` (UTC days, both included), net of credits. */
export function expectedTotals(
  ledger,
  provider: string,
  { from = '0000', to = '9999', services }: Range = {},
) {
  const rows = ledger.filter(
    (row) =>
      row.provider === provider &&
      row.day >= from &&
      row.day <= to &&
      (!services || services.includes(row.service)),
  );
  const net = (row) => grossCost(row) + row.creditMicros;
  const microsBy = (key) => {
    const totals = {};
    for (const row of rows) totals[row[key]] = (totals[row[key]] ?? 0) + net(row);
    return totals;
  };
  return { micros: sumOf(rows, net), microsByDay: microsBy('day'), microsByModel: microsBy('model') };
}

/** Groups rows whose `keyOf` objects are equal; returns `{ key, rows }` per group. */
export function groupRows(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    const id = JSON.stringify(key);
    if (!groups.has(id)) groups.set(id, { key, rows: [] });
    groups.get(id).rows.push(row);
  }
  return [...groups.values()];
}

/** Cost reports have one line per token kind, so each ledger row splits into several. */
export const costLines = (rows) =>
  rows.flatMap((row) =>
    TOKEN_KINDS.filter((kind) => row.tokens[kind] > 0).map((kind) => ({
      ...row,
      kind,
      micros: costOfKind(row, kind),
    })),
  );
