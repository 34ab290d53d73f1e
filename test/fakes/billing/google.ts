// Google's service-account token exchange and BigQuery's query API over a Cloud Billing export.
// No SQL is executed: the fake reads the table name, the column aliases and the named parameters.
import { createVerify, generateKeyPairSync, randomUUID } from 'node:crypto';
import { DAY_MS, dayOf, grossCost, groupRows, sumOf } from './ledger.js';
import { Refusal } from '../server.js';

const PROJECT = 'hal-test';
const TABLE = `${PROJECT}.billing.gcp_billing_export_v1_0A1B2C_3D4E5F_6A7B8C`;
const LOCATION = 'EU';
/** What a query is billed for each daily partition that it reads. */
const PARTITION_BYTES = 100 * 2 ** 20;
const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });

/** Alias -> column. Dimensions group the rows; measures are summed. Credits are negative. */
const COLUMNS = {
  day: { type: 'DATE', dimension: (row) => dayOf(row.at) },
  service: { type: 'STRING', dimension: (row) => row.service },
  sku: { type: 'STRING', dimension: (row) => row.model },
  project_id: { type: 'STRING', dimension: (row) => row.account },
  currency: { type: 'STRING', dimension: () => 'USD' },
  cost: { type: 'FLOAT', measure: grossCost },
  credits: { type: 'FLOAT', measure: (row) => row.creditMicros },
  net_cost: { type: 'FLOAT', measure: (row) => grossCost(row) + row.creditMicros },
};

const STATUS_NAMES = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
};

export function googleError(code: number, reason: string, message: string, headers = {}) {
  const error = {
    code,
    message,
    errors: [{ message, domain: 'global', reason }],
    status: STATUS_NAMES[code] ?? 'UNAVAILABLE',
  };
  return new Refusal(code, { error }, headers);
}

const invalidQuery = (message) => googleError(400, 'invalidQuery', message);
const oauthError = (error, error_description) => new Refusal(400, { error, error_description });

/** BigQuery reads a timestamp without a zone as UTC. */
function parseTimestamp(text) {
  const iso = String(text).replace(' UTC', 'Z').replace(' ', 'T');
  return Date.parse(/T[\d:.]+$/.test(iso) ? `${iso}Z` : iso);
}

/** A row is in the partition of its day in US Pacific time, or `exportDelayDays` later. */
const partitionOf = ({ at, exportDelayDays = 0 }) =>
  Date.parse(dayOf(at - 8 * 3_600_000)) + exportDelayDays * DAY_MS;

/** Usage from `exportedUntil` on has not reached the table yet. */
export function createGoogle({ ledger, exportedUntil, pageSize, tokenUri }) {
  const email = `reader@${PROJECT}.iam.gserviceaccount.com`;
  const accessTokens = new Set();
  const jobs = new Map();

  function exchangeToken(_params, { body }) {
    if (body.grant_type !== 'urn:ietf:params:oauth:grant-type:jwt-bearer')
      throw oauthError('unsupported_grant_type', 'Invalid grant_type');
    const [header, payload, signature = ''] = String(body.assertion).split('.');
    if (
      !createVerify('RSA-SHA256').update(`${header}.${payload}`).verify(publicKey, signature, 'base64url')
    ) {
      throw oauthError('invalid_grant', 'Invalid JWT Signature.');
    }
    const claims = JSON.parse(Buffer.from(payload, 'base64url').toString());
    const lifetime = claims.exp - claims.iat;
    if (claims.iss !== email || claims.aud !== tokenUri() || !(lifetime > 0 && lifetime <= 3600)) {
      throw oauthError('invalid_grant', 'Invalid JWT: check iss, aud, iat and exp.');
    }
    if (!/auth\/(bigquery|cloud-platform)/.test(claims.scope))
      throw oauthError('invalid_scope', 'A BigQuery scope is needed.');
    const access_token = `fake-access-${randomUUID()}`;
    accessTokens.add(access_token);
    return { access_token, expires_in: 3599, token_type: 'Bearer' };
  }

  function authorize({ project }, { headers }) {
    if (!accessTokens.has(headers.authorization?.replace(/^Bearer /, ''))) {
      throw googleError(401, 'authError', 'Request had invalid authentication credentials.');
    }
    if (project !== PROJECT)
      throw googleError(403, 'accessDenied', `No bigquery.jobs.create permission in project ${project}.`);
  }

  function evaluate({ query = '', useLegacySql, maximumBytesBilled, queryParameters = [] }) {
    if (useLegacySql !== false) throw invalidQuery('Legacy SQL is the default: set useLegacySql to false.');
    if (!query.includes(`\`${TABLE}\``))
      throw googleError(404, 'notFound', `Not found: the only table is \`${TABLE}\``);

    const parameters = Object.fromEntries(
      queryParameters.map(({ name, parameterValue }) => [name, parameterValue]),
    );
    const used = [...query.matchAll(/@(\w+)/g)].map((found) => found[1]);
    const missing = used.find((name) => !parameters[name]);
    if (missing) throw invalidQuery(`Query parameter '${missing}' not found`);
    const [start, end] = ['start_time', 'end_time'].map((name) =>
      used.includes(name) ? parseTimestamp(parameters[name].value) : NaN,
    );
    if (Number.isNaN(start + end))
      throw invalidQuery('The fake needs timestamps in @start_time and @end_time.');
    const [services, prefixes] = ['services', 'service_prefixes'].map(
      (name) => used.includes(name) && parameters[name].arrayValues?.map(({ value }) => value),
    );

    const [from, until] = ['>=', '<'].map((operator) => {
      const name = new RegExp(`_PARTITIONTIME ${operator} @(\\w+)`).exec(query)?.[1];
      return name && parseTimestamp(parameters[name].value);
    });
    if (!from || !until || !/^\d+$/.test(maximumBytesBilled))
      throw invalidQuery('The fake needs both bounds of _PARTITIONTIME, and maximumBytesBilled.');
    const scanned = ledger.filter((row) => partitionOf(row) >= from && partitionOf(row) < until);
    const bytes = new Set(scanned.map(partitionOf)).size * PARTITION_BYTES;
    if (bytes > Number(maximumBytesBilled)) {
      const message = `Query exceeded limit for bytes billed: ${maximumBytesBilled}. ${bytes} or higher required.`;
      throw googleError(400, 'bytesBilledLimitExceeded', message);
    }

    const aliases = [...query.matchAll(/\bAS\s+(\w+)/gi)]
      .map((found) => found[1])
      .filter((name) => Object.hasOwn(COLUMNS, name));
    if (!aliases.some((name) => COLUMNS[name].measure)) {
      throw invalidQuery(
        `The fake needs each column aliased with AS, from: ${Object.keys(COLUMNS).join(', ')}`,
      );
    }
    const inRange = ({ at }) => at >= start && at < Math.min(end, exportedUntil);
    const isAskedFor = ({ service }) =>
      !services || services.includes(service) || (prefixes && prefixes.includes(service.split(' ')[0]));
    const inScope = (row) => row.provider === 'google' && inRange(row) && isAskedFor(row);
    const groups = groupRows(scanned.filter(inScope), (row) =>
      aliases.map((name) => COLUMNS[name].dimension?.(row)),
    );
    // Every cell is a string, whatever its column type.
    const cell = (name, { rows }) => ({
      v: COLUMNS[name].dimension?.(rows[0]) ?? String(sumOf(rows, COLUMNS[name].measure) / 1e6),
    });
    return {
      schema: { fields: aliases.map((name) => ({ name, type: COLUMNS[name].type, mode: 'NULLABLE' })) },
      rows: groups.map((group) => ({ f: aliases.map((name) => cell(name, group)) })),
    };
  }

  /** Always answers "not finished yet", which a real query may do at any time. */
  function startQuery(params, request) {
    authorize(params, request);
    const jobReference = { projectId: PROJECT, jobId: `job_${randomUUID()}`, location: LOCATION };
    jobs.set(jobReference.jobId, { jobReference, ...evaluate(request.body) });
    return { kind: 'bigquery#queryResponse', jobReference, jobComplete: false };
  }

  function getQueryResults(params, request) {
    authorize(params, request);
    const job = jobs.get(params.jobId);
    if (!job || request.query.get('location') !== LOCATION) {
      throw googleError(404, 'notFound', `Not found: Job ${params.jobId} (pass jobReference.location)`);
    }
    const offset = Number(Buffer.from(request.query.get('pageToken') ?? '', 'base64url').toString());
    const end = offset + Math.min(pageSize, Number(request.query.get('maxResults') ?? Infinity));
    return {
      kind: 'bigquery#getQueryResultsResponse',
      ...job,
      jobComplete: true,
      totalRows: String(job.rows.length),
      rows: job.rows.length > 0 ? job.rows.slice(offset, end) : undefined, // an empty result has no `rows` key
      pageToken: end < job.rows.length ? Buffer.from(String(end)).toString('base64url') : undefined,
    };
  }

  return {
    routes: {
      'POST /token': exchangeToken,
      'POST /bigquery/v2/projects/:project/queries': startQuery,
      'GET /bigquery/v2/projects/:project/queries/:jobId': getQueryResults,
    },
    settings: () => ({
      table: TABLE,
      serviceAccount: {
        type: 'service_account',
        project_id: PROJECT,
        private_key_id: 'fake-key-id',
        private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
        client_email: email,
        token_uri: tokenUri(),
      },
    }),
  };
}
