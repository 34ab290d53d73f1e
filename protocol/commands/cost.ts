import * as z from 'zod';
import type { Card, Cell, Table } from '../cards.js';
import { Cost, COST_DIMENSIONS, CostDays, type CostRow } from '../records/cost.js';
import { formatAge, formatCount, formatUsd } from '../format.js';
import { PAGES } from '../http/dashboard.js';
import { plural } from '../text.js';
import { defineCommand } from './definition.js';

const day = z.iso.date('must be a day such as 2026-03-01');

export const costCommand = defineCommand({
  name: 'cost',
  summary: 'Show what the sessions have spent, beside what the providers bill.',
  access: 'viewer',
  route: { method: 'GET', path: '/cost', status: 200 },
  usage: {
    positionals: ['period'],
    examples: ['cost', 'cost week --by project', 'cost --from 2026-03-01 --to 2026-03-15'],
  },
  args: z
    .strictObject({
      period: z
        .enum(['today', 'week', 'month'], 'must be today, week or month')
        .optional()
        .describe('The last 1 or 7 days, or the calendar month. The default is today'),
      by: z.enum(COST_DIMENSIONS, `must be one of ${COST_DIMENSIONS.join(', ')}`).default('model'),
      from: day.optional().describe('The first day, in place of a period'),
      to: day.optional().describe('The last day; else today'),
    })
    .refine(
      ({ period, from, to }) => period === undefined || (from ?? to) === undefined,
      'Give a period, or from and to, but not both',
    )
    .refine(
      ({ from, to }) => to === undefined || (from !== undefined && from <= to),
      'to needs a from that is no later',
    ),
  result: Cost,
  view: (cost, _args, now) => costCard(cost, now),
});

export const costDaysCommand = defineCommand({
  name: 'cost days',
  summary: "Show each day's spend, and the part of each of the dearest projects or models.",
  access: 'viewer',
  route: { method: 'GET', path: '/cost/days', status: 200 },
  args: z.strictObject({
    from: day.describe('The first day, at most 366 before the last'),
    to: day.optional().describe('The last day; else today'),
    by: CostDays.shape.by.default('project'),
    top: z.coerce.number().int().min(0).max(20).default(6).describe('How many get a series'),
  }),
  result: CostDays,
});

export function estimateCell(spend: CostRow | Cost): Cell {
  const { estimatedUsd, approximateUsd } = spend;
  const isOnlyBilled = 'tokens' in spend && spend.tokens === null;
  if (estimatedUsd === null && !isOnlyBilled) return { text: 'unpriced', tone: 'attention' };
  return formatUsd(estimatedUsd, approximateUsd > 0);
}

/** Billed spend that no session accounts for. It is included in the billed figures, not added to them. */
export function unexplainedLines({ providers }: Cost): { key: string; billedUsd: number }[] {
  return providers.flatMap(({ provider, unexplainedUsd }) =>
    unexplainedUsd ? [{ key: `of ${provider}'s bill, from no session`, billedUsd: unexplainedUsd }] : [],
  );
}

function rowsTable(cost: Cost): Table {
  const titles = [cost.by.charAt(0).toUpperCase() + cost.by.slice(1), 'Tokens', 'Estimated', 'Billed'];
  return {
    columns: titles.map((title) => ({ title })),
    rows: [
      ...cost.rows.map((row) => [
        row.key,
        formatCount(row.tokens),
        estimateCell(row),
        formatUsd(row.billedUsd),
      ]),
      ...unexplainedLines(cost).map(({ key, billedUsd }) => [
        { text: key, tone: 'muted' as const },
        '',
        '',
        formatUsd(billedUsd),
      ]),
    ],
  };
}

export function costWarnings({ rows, approximateUsd, unpricedModels, providers }: Cost, now: Date): Cell[] {
  const cutOff = rows.reduce((sum, row) => sum + row.cutOffCalls, 0);
  // 0.1.0 stored such calls with no cost.
  const charged = (how: string): string => (approximateUsd > 0 ? `~ Charged ${how}` : 'Not charged');
  const lastRead = (at: string | null): string =>
    at === null ? 'it was never read' : `it was last read ${formatAge(at, now)}`;
  return [
    ...(unpricedModels.length > 0
      ? [
          `${charged('at cost.fallback_price')}, having no price: ${unpricedModels.join(', ')}. Set cost.prices.`,
        ]
      : []),
    ...(cutOff > 0
      ? [
          `${charged('by the size of the context')}: ${plural(cutOff, 'call')} that ended before telling the tokens.`,
        ]
      : []),
    ...(approximateUsd > 0 && cutOff + unpricedModels.length === 0
      ? ['~ Charged by its tokens: a turn whose harness has not told its cost.']
      : []),
    ...providers
      .filter(({ stale }) => stale)
      .map(({ provider, fetchedAt, problem }) =>
        `The bill of ${provider} is stale: ${lastRead(fetchedAt)}. ${problem ?? ''}`.trim(),
      ),
  ].map((text) => ({ text, tone: 'attention' }));
}

function costCard(cost: Cost, now: Date): Card {
  const { from, to, timezone, dailyAverageUsd, forecastUsd, forecastRangeUsd: range, providers } = cost;
  const table = rowsTable(cost);
  const billed = providers.filter(({ billedUsd }) => billedUsd !== null);

  return {
    title: `Cost ${from === to ? `on ${from}` : `from ${from} to ${to}`} (${timezone})`,
    notes: costWarnings(cost, now),
    fields: [
      { label: 'Estimated', value: estimateCell(cost) },
      ...(from === to
        ? []
        : [
            {
              label: 'Daily average',
              value: `${formatUsd(dailyAverageUsd, cost.approximateUsd > 0)}, estimated`,
            },
          ]),
      ...(range
        ? [
            {
              label: 'Forecast',
              value: `${formatUsd(forecastUsd)}, likely ${formatUsd(range.low)} to ${formatUsd(range.high)}`,
            },
          ]
        : []),
      ...billed.map((bill) => ({
        label: `Billed by ${bill.provider}`,
        value: `${formatUsd(bill.billedUsd)}, from ${bill.billedFrom} to ${bill.billedTo} (${bill.timezone})`,
      })),
      ...(billed.length > 1 ? [{ label: 'Billed in all', value: formatUsd(cost.billedUsd) }] : []),
      ...cost.budgets.map(({ name, spentUsd, approximateUsd, limitUsd }) => ({
        label: 'Limit',
        value: `${formatUsd(spentUsd, approximateUsd > 0)} of ${formatUsd(limitUsd)}, ${name}`,
      })),
    ],
    tables: table.rows.length > 0 ? [table] : [],
    page: PAGES.cost,
  };
}
