import { HalError } from '../../../protocol/errors.js';
import type { Page } from '../../../protocol/records/index.js';

/** Makes a page from rows that were selected with a limit of one more, which shows whether another follows. */
export function toPage<Row>(rows: Row[], limit: number, cursor: keyof Row): Page<Row> {
  return {
    items: rows.slice(0, limit),
    next: rows.length > limit ? String(rows[limit - 1]?.[cursor]) : null,
  };
}

export function mapPage<Row, Item>({ items, next }: Page<Row>, itemOf: (row: Row) => Item): Page<Item> {
  return { items: items.map(itemOf), next };
}

/** `rest` begins at the offset, and holds more than `limit` items if another page follows. */
export function pageFrom<Item>(rest: Item[], offset: number, limit: number): Page<Item> {
  return { items: rest.slice(0, limit), next: rest.length > limit ? String(offset + limit) : null };
}

/** A page of a list that is all at hand. */
export function pageWithin<Item>(
  all: Item[],
  { limit = Infinity, after }: { limit?: number; after?: string },
): Page<Item> {
  const offset = rowsAfter(after);
  return pageFrom(all.slice(offset), offset, limit);
}

/** The cursor of a list that goes from the highest row number down. */
export function rowsBefore(after: string | undefined): number {
  return after === undefined ? Number.MAX_SAFE_INTEGER : rowsAfter(after);
}

export function rowsAfter(after: string = '0'): number {
  if (/^\d+$/.test(after)) return Number(after);
  throw new HalError(
    'bad_request',
    `"${after}" is not a cursor.`,
    'Pass the `next` of the page before as `after`.',
  );
}
