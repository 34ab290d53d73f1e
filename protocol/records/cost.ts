import * as z from 'zod';

export const COST_DIMENSIONS = ['provider', 'model', 'project', 'node', 'run', 'day'] as const;
export type CostDimension = (typeof COST_DIMENSIONS)[number];

export const approximateUsd = z
  .number()
  .default(0)
  .describe(
    'The part of the cost that Hal had to estimate: calls that were cut off, turns whose cost is not told yet, and models with no price',
  );

const CostRow = z.object({
  key: z.string(),
  tokens: z.number().nullable().describe('Null for a line that only a bill has'),
  estimatedUsd: z.number().nullable().describe('Null if no session used it, or none of it was charged'),
  approximateUsd,
  billedUsd: z.number().nullable(),
  unpricedTokens: z.number().describe('Of models with no price, which are charged at `cost.fallback_price`'),
  cutOffCalls: z.number().describe('Model calls that ended before they told their tokens'),
});
export type CostRow = z.infer<typeof CostRow>;

export const Cost = z.object({
  period: z.string(),
  from: z.string().describe('The first day, in `timezone`'),
  to: z.string().describe('The last day'),
  timezone: z.string(),
  by: z.enum(COST_DIMENSIONS),
  estimatedUsd: z.number().nullable(),
  approximateUsd,
  dailyAverageUsd: z.number().nullable(),
  billedUsd: z.number().nullable().describe("By the providers' own days. It is never added to the estimate."),
  forecastUsd: z.number().nullable().describe('For the whole of `today` or `month`'),
  forecastRangeUsd: z.object({ low: z.number(), high: z.number() }).nullable(),
  rows: z.array(CostRow),
  unpricedModels: z.array(z.string()),
  providers: z.array(
    z.object({
      provider: z.string(),
      timezone: z.string().describe('Of its days'),
      billedFrom: z.string().nullable().describe('The first day of the period for which its bill is known'),
      billedTo: z.string().nullable(),
      billedUsd: z.number().nullable(),
      unexplainedUsd: z
        .number()
        .nullable()
        .describe("What it bills beyond the sessions' estimate for those days"),
      fetchedAt: z.string().nullable(),
      stale: z.boolean(),
      problem: z.string().nullable(),
    }),
  ),
  budgets: z
    .array(
      z.object({
        name: z.string(),
        project: z.string().nullable().describe("Null for the fleet's and for a team's"),
        team: z.string().nullable().default(null),
        span: z.enum(['day', 'month']),
        action: z.enum(['ask', 'kill', 'alert']).describe('What follows when it is spent'),
        limitUsd: z.number(),
        spentUsd: z.number(),
        approximateUsd,
      }),
    )
    .describe('The daily and monthly ones, as they stand now'),
});
export type Cost = z.infer<typeof Cost>;

export const CostDays = z.object({
  by: z.enum(['project', 'model']),
  days: z.array(
    z.object({
      day: z.string(),
      estimatedUsd: z.number().nullable().describe('Null if none of it was charged'),
      approximateUsd,
      billedUsd: z.number().nullable(),
    }),
  ),
  series: z
    .array(
      z.object({ key: z.string(), estimatedUsd: z.array(z.number()).describe('One for each of `days`') }),
    )
    .describe('The dearest first'),
  otherKeys: z.number().describe('How many more have spent something. They are in `days`.'),
});
export type CostDays = z.infer<typeof CostDays>;
