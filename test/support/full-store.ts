import type { Store } from '../../supervisor/core/store/store.js';

/** More than the free space of any page, so that storing it needs a new one. */
export const PAGES_OF_TEXT = 'x'.repeat(20_000);

/** Keeps the database from growing, as a full disk does. Gives the function that makes room again. */
export function fillDisk(store: Store) {
  // SQLite raises a lower limit to the database's present size.
  store.statement('PRAGMA max_page_count = 1').get();
  return () => store.statement('PRAGMA max_page_count = 1000000').run();
}
