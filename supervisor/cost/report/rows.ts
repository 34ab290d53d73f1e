import { toUsd } from '../../../protocol/money.js';
import type { CostDimension, CostRow } from '../../../protocol/records/cost.js';
import type { Bill } from '../billing/table.js';
import type { Period } from '../ledger/calendar.js';
import type { Sum, Sums } from '../ledger/sums.js';

const NOTHING: Sum = { tokens: 0, microUsd: 0, unpricedTokens: 0, cutOffCalls: 0, approximateMicroUsd: 0 };

/** Who bills for the model. A harness has `google-vertex` and `google-vertex-anthropic` for what Google bills. */
export function billerOf(model: string): string {
  return model.replace(/\/.*/s, '').replace(/^google-vertex(-.+)?$/, 'google');
}

export function addUp(sums: Sum[]): Sum {
  return sums.reduce(
    (total, sum) => ({
      tokens: total.tokens + sum.tokens,
      microUsd: total.microUsd + sum.microUsd,
      unpricedTokens: total.unpricedTokens + sum.unpricedTokens,
      cutOffCalls: total.cutOffCalls + sum.cutOffCalls,
      approximateMicroUsd: total.approximateMicroUsd + sum.approximateMicroUsd,
    }),
    NOTHING,
  );
}

/** Unknown is never shown as 0. */
export function estimateOf({ tokens, unpricedTokens, microUsd }: Sum): number | null {
  return tokens > 0 && unpricedTokens === tokens && microUsd === 0 ? null : toUsd(microUsd);
}

function estimatesBy(by: CostDimension, totals: Sums, period: Period): Map<string, Sum> {
  const sums =
    by === 'day'
      ? totals.sums('fleet', 'day', period)
      : totals.sums(by === 'provider' ? 'model' : by, 'key', period);
  const merged = new Map<string, Sum>();
  for (const sum of sums) {
    const key = by === 'provider' ? billerOf(sum.key) : sum.key;
    merged.set(key, addUp([merged.get(key) ?? NOTHING, sum]));
  }
  return merged;
}

/** A bill names a model with its date, and a harness often without. It knows no project, node or run. */
function keyOf(
  { provider, model, day }: Bill,
  by: CostDimension,
  estimates: Map<string, Sum>,
): string | undefined {
  if (by === 'provider' || by === 'day') return by === 'day' ? day : provider;
  if (by !== 'model') return undefined;

  const name = `${provider}/${model ?? '(no model)'}`;
  const undated = name.replace(/-\d{4}-?\d\d-?\d\d$/, '');
  return !estimates.has(name) && estimates.has(undated) ? undated : name;
}

/** Days in their order, and anything else with the dearest first. */
export function rowsOf(by: CostDimension, totals: Sums, bills: Bill[], period: Period): CostRow[] {
  const estimates = estimatesBy(by, totals, period);
  const billed = new Map<string, number>();
  for (const bill of bills) {
    const key = keyOf(bill, by, estimates);
    if (key !== undefined) billed.set(key, (billed.get(key) ?? 0) + bill.microUsd);
  }

  const rows = [...new Set([...estimates.keys(), ...billed.keys()])].toSorted().map((key) => {
    const [sum, bill] = [estimates.get(key), billed.get(key)];
    const { unpricedTokens, cutOffCalls, approximateMicroUsd } = sum ?? NOTHING;
    return {
      key,
      tokens: sum?.tokens ?? null,
      estimatedUsd: sum ? estimateOf(sum) : null,
      approximateUsd: toUsd(approximateMicroUsd),
      billedUsd: bill === undefined ? null : toUsd(bill),
      unpricedTokens,
      cutOffCalls,
    };
  });
  const weight = (row: CostRow): number => row.estimatedUsd ?? row.billedUsd ?? 0;
  return by === 'day' ? rows : rows.toSorted((a, b) => weight(b) - weight(a));
}
