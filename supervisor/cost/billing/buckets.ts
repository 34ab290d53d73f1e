// Anthropic and OpenAI both report in pages of buckets, a bucket a day.

import * as z from 'zod';
import type { DayRange } from './days.js';
import { malformed } from './failure.js';
import { type RawCharge, linesOf, type Invoice } from './reader.js';

const MOST_PAGES = 100;

export interface Bucket {
  day: string;
  charges: Omit<RawCharge, 'day'>[];
}

export interface Page {
  data: Bucket[];
  has_more: boolean;
  next_page?: string | null;
}

export function pageOf(bucket: z.ZodType<Bucket>): z.ZodType<Page> {
  return z
    .object({ data: z.array(bucket), has_more: z.boolean(), next_page: z.string().nullish() })
    .refine(({ has_more, next_page }) => !has_more || Boolean(next_page), { path: ['next_page'] });
}

type PageReader = (token: string | undefined) => Promise<Page>;

export async function readBuckets(range: DayRange, readPage: PageReader): Promise<Invoice> {
  const buckets = (await allPages(readPage)).filter(
    ({ day }) => day >= range.firstDay && day <= range.lastDay,
  );
  const days = buckets.map(({ day }) => day).toSorted();
  if (new Set(days).size < days.length) throw malformed('it holds a day twice');

  // A day with no cost has an empty bucket, so a day with none is not billed yet.
  const lastDay = days.at(-1);
  if (lastDay === undefined) throw malformed('it holds none of the days that were asked for');

  const charges = buckets.flatMap(({ day, charges }) => charges.map((charge) => ({ ...charge, day })));
  return { lines: linesOf(charges), lastDay };
}

async function allPages(readPage: PageReader): Promise<Bucket[]> {
  const buckets: Bucket[] = [];
  let token: string | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const { data, has_more, next_page } = await readPage(token);
    buckets.push(...data);
    if (!has_more) return buckets;
    token = next_page ?? undefined;
  }
  throw malformed('its pages do not end');
}
