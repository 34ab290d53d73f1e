import { expect, test } from '@jest/globals';
import { retryAfterMs } from './retry-after.js';

test.each([
  ['1.5', 1500],
  ['Tue, 01 Jan 2030 00:01:00 GMT', 60_000],
  ['Mon, 31 Dec 2029 00:00:00 GMT', undefined],
  ['soon', undefined],
  [undefined, undefined],
])('Retry-After: %s is %s ms', (header, milliseconds) => {
  expect(retryAfterMs(header, Date.parse('2030-01-01T00:00:00Z'))).toBe(milliseconds);
});
