import * as z from 'zod';
import { formatTime, formatUsd } from '../format.js';
import { defineEvent } from './definition.js';

const BudgetSpend = z.object({
  budget: z.string(),
  budgetKey: z.string(),
  limitUsd: z.number(),
  spentUsd: z.number(),
});

function describeSpend({ budget, limitUsd, spentUsd }: z.infer<typeof BudgetSpend>): string {
  return `${formatUsd(spentUsd)} of ${formatUsd(limitUsd)} is spent, of ${budget}`;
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
