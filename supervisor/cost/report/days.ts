import { toUsd } from '../../../protocol/money.js';
import type { CostDays } from '../../../protocol/records/cost.js';
import type { Bill } from '../billing/table.js';
import { dayOf, lengthOf, type Period, startOf } from '../ledger/calendar.js';
import type { Sums } from '../ledger/sums.js';
import { estimateOf } from './rows.js';

/** Every day of a period, and the days of its `top` dearest keys. */
export function daysOf(
  { by, top }: { by: CostDays['by']; top: number },
  totals: Sums,
  bills: Bill[],
  period: Period,
): CostDays {
  const days = Array.from({ length: lengthOf(period) }, (_, index) => dayOf(startOf(period.from, index)));
  const estimates = new Map(totals.sums('fleet', 'day', period).map((sum) => [sum.key, sum]));
  const billed = new Map<string, number>();
  for (const { day, microUsd } of bills) billed.set(day, (billed.get(day) ?? 0) + microUsd);

  const dearest = totals
    .sums(by, 'key', period)
    .filter(({ microUsd }) => microUsd > 0)
    .toSorted((a, b) => b.microUsd - a.microUsd);

  return {
    by,
    days: days.map((day) => {
      const [estimate, bill] = [estimates.get(day), billed.get(day)];
      return {
        day,
        estimatedUsd: estimate ? estimateOf(estimate) : 0,
        approximateUsd: toUsd(estimate?.approximateMicroUsd ?? 0),
        billedUsd: bill === undefined ? null : toUsd(bill),
      };
    }),
    series: dearest.slice(0, top).map(({ key }) => ({
      key,
      estimatedUsd: days.map((day) => toUsd(totals.spent(by, key, { from: day, to: day }))),
    })),
    otherKeys: Math.max(0, dearest.length - top),
  };
}
