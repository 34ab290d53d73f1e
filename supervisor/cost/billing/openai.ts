import * as z from 'zod';
import type { ProvidersConfig } from '../../../protocol/config/cost.js';
import { type Bucket, pageOf, readBuckets } from './buckets.js';
import { boundsOf, dayOf } from './days.js';
import { dollars } from './money.js';
import type { BillReader } from './reader.js';
import { addressOf, request } from './request.js';

/** OpenAI's types make the amount optional, and its value and currency too. A row without a value charges nothing. */
const Result = z
  .object({
    amount: z
      .union([
        z.object({ value: dollars, currency: z.string().default('usd') }),
        z.object({ value: z.null().optional() }),
      ])
      .nullish(),
    line_item: z.string().nullish(),
  })
  .transform(({ amount, line_item }): Bucket['charges'] => {
    if (!amount || !('currency' in amount)) return [];
    // A model's line reads "gpt-5, cached input".
    const model = /^([^,]+),/.exec(line_item ?? '')?.[1] ?? null;
    return [{ amount: amount.value, currency: amount.currency, model }];
  });

const CostPage = pageOf(
  z
    .object({ start_time: z.number().min(0).max(1e10), results: z.array(Result) })
    .transform(({ start_time, results }) => ({ day: dayOf(start_time * 1000), charges: results.flat() })),
);

const unixSeconds = (time: string): string => String(Date.parse(time) / 1000);

export function openaiReader({
  org_api_key,
  base_url = 'https://api.openai.com/v1',
}: NonNullable<ProvidersConfig['openai']>): BillReader {
  const service = {
    headers: { authorization: `Bearer ${org_api_key}` },
    secrets: [org_api_key],
    keyStatuses: [401, 403],
    keyHint:
      "Put an admin key (sk-admin-…) in cost.providers.openai.org_api_key, and restart the supervisor. A project's key cannot read the bill.",
    setupHint: 'Check cost.providers.openai.base_url, which is the address with /v1.',
  };

  return {
    scope: '',
    read(range, signal) {
      const { start, end } = boundsOf(range);
      const query = {
        start_time: unixSeconds(start),
        end_time: unixSeconds(end),
        group_by: 'line_item',
        limit: '180',
      };
      return readBuckets(range, (page) => {
        const url = addressOf(base_url, '/organization/costs', { ...query, page });
        return request({ ...service, signal }, url, CostPage);
      });
    },
  };
}
