import { expect, test } from '@jest/globals';
import { dayBars, daysAfter, fleetLimit, monthPoints } from './series.js';

const day = (date: string, estimatedUsd: number | null, billedUsd: number | null = null) => ({
  day: date,
  estimatedUsd,
  billedUsd,
});

test.each([
  ['2028-02-28', 1, '2028-02-29'],
  ['2027-03-28', 1, '2027-03-29'],
  ['2027-01-01', -1, '2026-12-31'],
])('%s and %i days is %s', (from, count, to) => {
  expect(daysAfter(from, count)).toBe(to);
});

test("the fleet's limit is the lowest that stops runs, or else the lowest that alerts", () => {
  const limitOf = (...budgets: object[]) =>
    fleetLimit({ budgets: budgets.map((one) => ({ project: null, span: 'day', ...one })) }, 'day');
  const alert = { action: 'alert', limitUsd: 10 };

  expect(limitOf(alert, { action: 'kill', limitUsd: 80 }, { action: 'hold', limitUsd: 50 })).toEqual({
    usd: 50,
    stops: true,
  });
  expect(limitOf(alert)).toEqual({ usd: 10, stops: false });
  expect(limitOf({ ...alert, project: 'app' }, { ...alert, span: 'month' })).toBeUndefined();
});

test("a day's bar adds up to its total, with no sliver from rounding", () => {
  const bars = dayBars({
    by: 'project',
    days: [day('2027-02-01', 0.8), day('2027-02-02', 5, 4), day('2027-02-03', null)],
    series: [
      { key: 'app', estimatedUsd: [0.1, 1, 0] },
      { key: 'lib', estimatedUsd: [0.7, 2, 0] },
    ],
    otherKeys: 1,
  });
  expect(bars.map(({ parts, other, billed }) => [...parts, other, billed])).toEqual([
    [0.1, 0.7, 0, null],
    [1, 2, 2, 4],
    [0, 0, 0, null],
  ]);
});

test('the month adds its days up, and goes on to the forecast on its last day', () => {
  const points = monthPoints([day('2027-02-25', 10, 9), day('2027-02-26', 10)], {
    forecastUsd: 40,
    forecastRangeUsd: { low: 30, high: 60 },
  });
  expect(points).toEqual([
    { day: '2027-02-25', estimated: 10, billed: 9, forecast: null, likely: null },
    { day: '2027-02-26', estimated: 20, billed: null, forecast: 20, likely: [20, 20] },
    { day: '2027-02-27', estimated: null, billed: null, forecast: 30, likely: [25, 40] },
    { day: '2027-02-28', estimated: null, billed: null, forecast: 40, likely: [30, 60] },
  ]);
});

test("on a month's last day the forecast is that day's, and an unknown one is not drawn as zero", () => {
  const days = [day('2027-02-28', 10)];
  expect(monthPoints(days, { forecastUsd: 12, forecastRangeUsd: null })).toMatchObject([{ forecast: 12 }]);
  expect(monthPoints(days, { forecastUsd: null, forecastRangeUsd: null })).toMatchObject([
    { forecast: null, likely: null },
  ]);
});

test('a month of unpriced tokens is not drawn as zero', () => {
  const days = [day('2027-02-26', 0), day('2027-02-27', null), day('2027-02-28', 3)];
  const points = monthPoints(days, { forecastUsd: null, forecastRangeUsd: null });
  expect(points.map(({ estimated }) => estimated)).toEqual([null, null, 3]);
});
