import * as z from 'zod';
import { pause } from '../../../platform/waiting.js';
import type { ProvidersConfig } from '../../../protocol/config/cost.js';
import { addDays, boundsOf, dayOf, type DayRange } from './days.js';
import { malformed } from './failure.js';
import { accessToken, KEY_HINT } from './google-login.js';
import { dollars } from './money.js';
import { type BillReader, type RawCharge, linesOf, type Invoice } from './reader.js';
import { addressOf, request, type Service } from './request.js';

type GoogleConfig = NonNullable<ProvidersConfig['google']>;

const JOB_PAUSE_MS = 200;
const SETUP_HINT =
  "Check cost.providers.google.billing_table, and give the service account the roles BigQuery Job User and BigQuery Data Viewer in that table's project.";

const cell = <Value>(value: z.ZodType<Value>): z.ZodType<Value> =>
  z.object({ v: value }).transform(({ v }) => v);

/** In the order of the query's columns. */
const Row = z
  .object({ f: z.tuple([cell(z.iso.date()), cell(z.string().nullable()), cell(z.string()), cell(dollars)]) })
  .transform(({ f: [day, model, currency, amount] }): RawCharge => ({ day, model, currency, amount }));

const QueryReply = z.object({
  jobReference: z.object({ jobId: z.string(), location: z.string().optional() }),
  jobComplete: z.boolean(),
  totalRows: z.string().optional(),
  rows: z.array(Row).default([]),
  pageToken: z.string().optional(),
});

/** Google has no API for spend: it exports the bill of all its services to a table in BigQuery. */
export function googleReader(config: GoogleConfig): BillReader {
  return {
    scope: JSON.stringify([config.billing_table, config.services.toSorted()]),
    async read(range, signal) {
      const token = await accessToken(config.service_account_file, signal);
      const service = {
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        secrets: [token],
        keyStatuses: [401],
        keyHint: KEY_HINT,
        setupHint: SETUP_HINT,
        signal,
      };
      return invoiceOf(await runQuery(service, config, range), range);
    },
  };
}

/** A table's name cannot be a parameter; the config's schema lets nothing else through. Credits are negative. */
function sqlOf(table: string): string {
  return `
    SELECT
      DATE(usage_start_time) AS day,
      sku.description AS sku,
      IF(currency_conversion_rate > 0, 'USD', currency) AS currency,
      SUM(
        (cost + IFNULL((SELECT SUM(credit.amount) FROM UNNEST(credits) credit), 0))
        / IF(currency_conversion_rate > 0, currency_conversion_rate, 1)
      ) AS net_cost
    FROM \`${table}\`
    WHERE usage_start_time >= @start_time AND usage_start_time < @end_time
      AND service.description IN UNNEST(@services)
    GROUP BY 1, 2, 3`;
}

function queryOf({ billing_table, services }: GoogleConfig, range: DayRange): string {
  const { start, end } = boundsOf(range);
  return JSON.stringify({
    query: sqlOf(billing_table),
    useLegacySql: false,
    parameterMode: 'NAMED',
    queryParameters: [
      { name: 'start_time', parameterType: { type: 'TIMESTAMP' }, parameterValue: { value: start } },
      { name: 'end_time', parameterType: { type: 'TIMESTAMP' }, parameterValue: { value: end } },
      {
        name: 'services',
        parameterType: { type: 'ARRAY', arrayType: { type: 'STRING' } },
        parameterValue: { arrayValues: services.map((value) => ({ value })) },
      },
    ],
  });
}

/** The service's signal ends a job that never completes. */
async function runQuery(service: Service, config: GoogleConfig, range: DayRange): Promise<RawCharge[]> {
  const { billing_table, base_url = 'https://bigquery.googleapis.com' } = config;
  const project = billing_table.split('.').slice(0, -2).join('.');
  const queries = `/bigquery/v2/projects/${project}/queries`;

  let reply = await request(service, addressOf(base_url, queries), QueryReply, queryOf(config, range));
  const { jobId, location } = reply.jobReference;
  let charges = reply.rows;
  while (!reply.jobComplete || reply.pageToken) {
    if (!reply.jobComplete) await pause(JOB_PAUSE_MS, service.signal);
    const next = { location, pageToken: reply.pageToken };
    reply = await request(
      service,
      addressOf(base_url, `${queries}/${encodeURIComponent(jobId)}`, next),
      QueryReply,
    );
    charges = charges.concat(reply.rows);
  }

  // An empty result has no `rows`, so only the count tells it from a reply that lost them.
  if (Number(reply.totalRows) !== charges.length) throw malformed('its rows do not add up to totalRows');
  return charges;
}

/** The export does not say how far it has got, so today counts as billed only once it has a row. */
function invoiceOf(charges: RawCharge[], { firstDay, lastDay }: DayRange): Invoice {
  const lines = linesOf(charges.filter(({ day }) => day >= firstDay && day <= lastDay));
  const isPending = lastDay >= dayOf(Date.now()) && !lines.some(({ day }) => day === lastDay);
  return { lines, lastDay: isPending ? addDays(lastDay, -1) : lastDay };
}
