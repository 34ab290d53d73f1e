import * as z from 'zod';
import type { ProvidersConfig } from '../../../protocol/config/cost.js';
import { pageOf, readBuckets } from './buckets.js';
import { boundsOf, dayOf } from './days.js';
import { cents } from './money.js';
import type { BillReader } from './reader.js';
import { addressOf, request } from './request.js';

const CostPage = pageOf(
  z
    .object({
      starting_at: z.iso.datetime({ offset: true }),
      results: z.array(
        z.object({ amount: cents, currency: z.string(), model: z.string().nullable().default(null) }),
      ),
    })
    .transform(({ starting_at, results }) => ({ day: dayOf(Date.parse(starting_at)), charges: results })),
);

export function anthropicReader({
  admin_api_key,
  base_url = 'https://api.anthropic.com',
}: NonNullable<ProvidersConfig['anthropic']>): BillReader {
  const service = {
    headers: { 'x-api-key': admin_api_key, 'anthropic-version': '2023-06-01' },
    secrets: [admin_api_key],
    keyStatuses: [401, 403],
    keyHint:
      'Put an Admin API key (sk-ant-admin…) in cost.providers.anthropic.admin_api_key, and restart the supervisor. An ordinary API key cannot read the bill.',
    setupHint: 'Check cost.providers.anthropic.base_url, which is the address without /v1.',
  };

  return {
    scope: '',
    read(range, signal) {
      const { start, end } = boundsOf(range);
      // Only lines that are grouped by description name their model.
      const query = { starting_at: start, ending_at: end, 'group_by[]': 'description', limit: '31' };
      return readBuckets(range, (page) => {
        const url = addressOf(base_url, '/v1/organizations/cost_report', { ...query, page });
        return request({ ...service, signal }, url, CostPage);
      });
    },
  };
}
