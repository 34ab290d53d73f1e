import * as z from 'zod';
import { formatTime, formatUsd } from '../format.js';
import { defineEvent } from './definition.js';

const BudgetSpend = z.object({
  budget: z.string(),
  budgetKey: z.string(),
  limitUsd: z.number(),
  spentUsd: z.number(),
  approximateUsd: z.number().default(0),
});

export type BudgetSpend = z.infer<typeof BudgetSpend>;

function describeSpend({ budget, limitUsd, spentUsd, approximateUsd }: BudgetSpend): string {
  return `${formatUsd(spentUsd, approximateUsd > 0)} of ${formatUsd(limitUsd)} is spent, of ${budget}`;
}

export const budgetWarning = defineEvent({
  type: 'budget.warning',
  meaning:
    '80% of a budget is spent. `budget` names it for people, and `budgetKey`, such as `fleet/day`, for programs.',
  data: BudgetSpend,
  describe: describeSpend,
});

export const budgetExceeded = defineEvent({
  type: 'budget.exceeded',
  meaning: 'A budget is spent. `action` is what follows: `ask`, `kill` or `alert`.',
  data: BudgetSpend.extend({ action: z.string() }),
  describe: describeSpend,
});

export const costForecast = defineEvent({
  type: 'cost.forecast',
  meaning:
    'At the forecast pace, a daily or monthly budget is spent before its period ends. It is logged once for each limit and period.',
  data: BudgetSpend.extend({ reachedAt: z.string() }),
  describe: (data) =>
    `${describeSpend(data)}. At this pace the rest lasts until ${formatTime(data.reachedAt)}.`,
});

export const usageLimited = defineEvent({
  type: 'usage.limited',
  meaning:
    "An account has met a usage limit with a known end. It is logged once for all of the account's runs.",
  data: z.object({ provider: z.string(), until: z.string() }),
  describe: ({ provider, until }) =>
    `The usage limit of ${provider} holds until ${formatTime(until)}. Its runs then go on by themselves.`,
});

export const allowanceAsked = defineEvent({
  type: 'allowance.asked',
  meaning: "A run's node has used up its allowance, and holds the next model call until it gets another.",
  data: z.object({ askId: z.string() }),
  describe: () => '',
});

export const allowanceReturned = defineEvent({
  type: 'allowance.returned',
  meaning: "A run's node has given back what was left of its allowance.",
  data: z.object({}),
});
