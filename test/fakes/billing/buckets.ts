// The paging that the cost reports of Anthropic and OpenAI share.
import type { Refusal } from '../server.js';
import { DAY_MS } from './ledger.js';

export const rfc3339 = (time: number) => new Date(time).toISOString().replace('.000', '');

export interface ReportRules {
  /** The parameters besides `bucket_width`, `limit` and `page`. */
  known: string[];
  groupable: string[];
  largestLimit: number;
  refuse: (status: number, message: string) => Refusal;
}

/** Unknown parameters are refused, so that a misspelt or unsupported filter cannot pass unnoticed. */
export function checkQuery(query: URLSearchParams, { known, groupable, largestLimit, refuse }: ReportRules) {
  const unknown = [...query.keys()].find(
    (name) => ![...known, 'bucket_width', 'limit', 'page'].includes(name),
  );
  if (unknown) throw refuse(400, `The fake does not support the parameter ${unknown}`);
  if ((query.get('bucket_width') ?? '1d') !== '1d') throw refuse(400, 'bucket_width must be 1d');

  const groupBy = [...query.getAll('group_by'), ...query.getAll('group_by[]')];
  const badGroup = groupBy.find((name) => !groupable.includes(name));
  if (badGroup) throw refuse(400, `Cannot group by ${badGroup}`);

  const limit = Number(query.get('limit') ?? 7);
  if (!Number.isInteger(limit) || limit < 1 || limit > largestLimit)
    throw refuse(400, `limit must be from 1 to ${largestLimit}`);

  /** Gives the value if the caller groups by `name`, and else null. */
  const grouped = (name: string, value: unknown) => (groupBy.includes(name) ? value : null);
  return { limit, grouped };
}

/** One page of the days from `start` that begin before `end`. */
export function pageOfDays(
  query: URLSearchParams,
  start: number,
  end: number,
  size: number,
  { refuse }: ReportRules,
) {
  const page = query.get('page');
  let from =
    page === null ? start - (start % DAY_MS) : Date.parse(Buffer.from(page.slice(5), 'base64').toString());
  if (!(from < end)) throw refuse(400, 'Invalid date range: ending date must be after starting date');

  const days: number[] = [];
  for (; days.length < size && from < end; from += DAY_MS) days.push(from);
  const has_more = from < end;
  return { days, has_more, next_page: has_more ? `page_${btoa(rfc3339(from))}` : null };
}

export const rowsOn = (ledger, provider: string, day: number) =>
  ledger.filter((row) => row.provider === provider && row.at >= day && row.at < day + DAY_MS);
