import { Refusal } from '../server.js';
import { checkQuery, pageOfDays, rowsOn } from './buckets.js';
import { costLines, DAY_MS, groupRows, sumOf } from './ledger.js';

const LABELS = { input: 'input', cacheRead: 'cached input', cacheWrite: 'cache writes', output: 'output' };

export function openaiError(status: number, message: string, headers = {}) {
  const code = { 401: 'invalid_api_key', 429: 'rate_limit_exceeded' }[status] ?? null;
  const type = status >= 500 ? 'server_error' : 'invalid_request_error';
  return new Refusal(status, { error: { message, type, param: null, code } }, headers);
}

const RULES = {
  known: ['start_time', 'end_time', 'group_by', 'group_by[]'],
  groupable: ['project_id', 'line_item', 'api_key_id'],
  largestLimit: 180,
  refuse: openaiError,
};

/** OpenAI's types allow each of these. */
const WITHOUT_AMOUNT = [{}, { amount: null }, { amount: { currency: 'usd' } }].map((row) => ({
  object: 'organization.costs.result',
  line_item: 'unbilled, input',
  ...row,
}));

/** Unix seconds; a value in milliseconds is refused. */
const timeOf = (text) => (/^\d{1,10}$/.test(text) ? Number(text) * 1000 : NaN);

function resultsOf(rows, grouped) {
  const keyOf = (line) => ({
    line_item: grouped('line_item', `${line.model}, ${LABELS[line.kind]}`),
    project_id: grouped('project_id', line.account),
    api_key_id: grouped('api_key_id', 'key_fake'),
  });
  return groupRows(costLines(rows), keyOf).map(({ key, rows: lines }) => {
    const dollars = sumOf(lines, (line) => line.micros) / 1e6;
    // It is documented as a number but also arrives as a string, so every second day uses one.
    const value = Math.floor(lines[0].at / DAY_MS) % 2 === 1 ? String(dollars) : dollars;
    return { object: 'organization.costs.result', ...key, amount: { value, currency: 'usd' } };
  });
}

export function openaiCosts({ ledger, today, key, pageSize }, { headers, query }) {
  // It quotes the whole key, so that a test notices if these words are passed on.
  if (headers.authorization !== `Bearer ${key}`)
    throw openaiError(401, `Incorrect API key provided: ${headers.authorization}`);
  const { limit, grouped } = checkQuery(query, RULES);

  const end = Math.min(
    Date.parse(today) + DAY_MS,
    query.has('end_time') ? timeOf(query.get('end_time')) : Infinity,
  );
  const { days, ...paging } = pageOfDays(
    query,
    timeOf(query.get('start_time')),
    end,
    Math.min(limit, pageSize),
    RULES,
  );
  const data = days.map((day) => ({
    object: 'bucket',
    start_time: day / 1000,
    end_time: (day + DAY_MS) / 1000,
    results: [...resultsOf(rowsOn(ledger, 'openai', day), grouped), ...WITHOUT_AMOUNT],
  }));
  return { object: 'page', data, ...paging };
}
