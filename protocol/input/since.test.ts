import { expect, test } from '@jest/globals';
import { momentOf, Since } from './since.js';

const NOW = new Date('2026-03-10T12:00:00Z');

test.each([
  ['90m', '2026-03-10T10:30Z'],
  ['1.5d', '2026-03-09T00:00Z'],
  ['99999999999999w', '1970-01-01T00:00Z'],
  ['2026-03-01', '2026-03-01T00:00Z'],
  ['2026-03-01T18:00Z', '2026-03-01T18:00Z'],
  ['2026-03-01T18:00:00.000+09:00', '2026-03-01T09:00Z'],
])('%s is %s', (since, moment) => {
  expect(momentOf(Since.parse(since), NOW)).toEqual(new Date(moment));
});

test.each(['12', '-1h', 'yesterday', '2026-02-30', '2026-03-01T18:00'])('%s is refused', (since) => {
  expect(Since.safeParse(since).success).toBe(false);
});
