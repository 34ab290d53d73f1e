import { Refusal } from '../server.js';
import { checkQuery, pageOfDays, rfc3339, rowsOn } from './buckets.js';
import { costLines, DAY_MS, groupRows, sumOf } from './ledger.js';

const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const TOKEN_TYPES = {
  input: 'uncached_input_tokens',
  cacheRead: 'cache_read_input_tokens',
  cacheWrite: 'cache_creation.ephemeral_5m_input_tokens',
  output: 'output_tokens',
};

export function anthropicError(status: number, message: string, headers = {}) {
  const error = { type: ERROR_TYPES[status] ?? 'api_error', message };
  return new Refusal(status, { type: 'error', error, request_id: 'req_fake' }, headers);
}

const RULES = {
  known: ['starting_at', 'ending_at', 'group_by[]'],
  groupable: ['workspace_id', 'description'],
  largestLimit: 31,
  refuse: anthropicError,
};

const timeOf = (text) => (/^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : NaN);

function resultsOf(rows, grouped) {
  const keyOf = (line) => ({
    workspace_id: grouped('workspace_id', line.account),
    description: grouped('description', `${line.model} usage - ${TOKEN_TYPES[line.kind]}`),
    cost_type: grouped('description', 'tokens'),
    model: grouped('description', line.model),
    token_type: grouped('description', TOKEN_TYPES[line.kind]),
    service_tier: grouped('description', 'standard'),
    context_window: grouped('description', '0-200k'),
  });
  // `amount` is a decimal string in cents.
  return groupRows(costLines(rows), keyOf).map(({ key, rows: lines }) => ({
    ...key,
    currency: 'USD',
    amount: String(sumOf(lines, (line) => line.micros) / 10_000),
  }));
}

export function anthropicCosts({ ledger, today, key, pageSize }, { headers, query }) {
  if (headers['x-api-key'] !== key) throw anthropicError(401, 'invalid x-api-key');
  // The shapes are those documented for this version.
  if (headers['anthropic-version'] !== '2023-06-01')
    throw anthropicError(400, 'The fake needs anthropic-version: 2023-06-01');
  const { limit, grouped } = checkQuery(query, RULES);

  // Only days that have ended, both by `ending_at` and by now.
  const end = Math.min(Date.parse(today), query.has('ending_at') ? timeOf(query.get('ending_at')) : Infinity);
  const start = timeOf(query.get('starting_at'));
  const { days, ...paging } = pageOfDays(
    query,
    start,
    end - (end % DAY_MS),
    Math.min(limit, pageSize),
    RULES,
  );
  const data = days.map((day) => ({
    starting_at: rfc3339(day),
    ending_at: rfc3339(day + DAY_MS),
    results: resultsOf(rowsOn(ledger, 'anthropic', day), grouped),
  }));
  return { data, ...paging };
}
