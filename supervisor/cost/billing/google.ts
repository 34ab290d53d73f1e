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
const GIB = 2 ** 30;

/** The export lists each Claude model as a service of its own, such as "Claude Opus 4.6", though Vertex AI serves it. */
const CLAUDE = { servedBy: 'Vertex AI', prefix: 'Claude' };

/**
 * The table's partitions are not days of usage. A row can be in that of the day before, across time zones, or in a much
 * later one: a new export fills in the previous month.
 */
const PARTITION_MARGIN_DAYS = { before: 1, after: 70 };

const SCAN_HINT = 'Raise cost.providers.google.max_scan_gib, and restart the supervisor.';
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
    scope: JSON.stringify([config.billing_table, config.services.toSorted(), prefixesOf(config)]),
    async read(range, signal) {
      const token = await accessToken(config.service_account_file, signal);
      const service = {
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        secrets: [token],
        keyStatuses: [401],
        keyHint: KEY_HINT,
        setupHint: SETUP_HINT,
        hintsByReason: { bytesBilledLimitExceeded: SCAN_HINT },
        signal,
      };
      return invoiceOf(await runQuery(service, config, range), range);
    },
  };
}

function prefixesOf({ services }: GoogleConfig): string[] {
  return services.includes(CLAUDE.servedBy) ? [CLAUDE.prefix] : [];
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
    WHERE _PARTITIONTIME >= @partitions_start AND _PARTITIONTIME < @partitions_end
      AND usage_start_time >= @start_time AND usage_start_time < @end_time
      AND (
        service.description IN UNNEST(@services)
        OR SPLIT(service.description, ' ')[SAFE_OFFSET(0)] IN UNNEST(@service_prefixes)
      )
    GROUP BY 1, 2, 3`;
}

function timestampParameter(name: string, value: string): object {
  return { name, parameterType: { type: 'TIMESTAMP' }, parameterValue: { value } };
}

function listParameter(name: string, values: string[]): object {
  return {
    name,
    parameterType: { type: 'ARRAY', arrayType: { type: 'STRING' } },
    parameterValue: { arrayValues: values.map((value) => ({ value })) },
  };
}

function queryOf(config: GoogleConfig, range: DayRange): string {
  const usage = boundsOf(range);
  const partitions = boundsOf({
    firstDay: addDays(range.firstDay, -PARTITION_MARGIN_DAYS.before),
    lastDay: addDays(range.lastDay, PARTITION_MARGIN_DAYS.after),
  });
  return JSON.stringify({
    query: sqlOf(config.billing_table),
    useLegacySql: false,
    maximumBytesBilled: String(Math.ceil(config.max_scan_gib * GIB)),
    parameterMode: 'NAMED',
    queryParameters: [
      timestampParameter('partitions_start', partitions.start),
      timestampParameter('partitions_end', partitions.end),
      timestampParameter('start_time', usage.start),
      timestampParameter('end_time', usage.end),
      listParameter('services', config.services),
      listParameter('service_prefixes', prefixesOf(config)),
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
