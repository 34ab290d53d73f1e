import fc from 'fast-check';
import { backtest, DAYS, MONTHS } from '../../../bench/forecast/backtest.js';
import { FLEET_KINDS, simulateFleet } from '../../../bench/forecast/fleets.js';
import { forecast, timeToSpend } from './forecast.js';
import type { Spending } from './timeline.js';

const MINUTE = 60_000;
const QUARTER = 15 * MINUTE;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const DOLLAR = 1_000_000;
const MONDAY = Date.UTC(2026, 5, 1);
const SEEDED = { seed: 8, numRuns: 200 };

function burn(from: number, to: number, dollarsAnHour: number): Spending[] {
  const history: Spending[] = [];
  for (let start = from - (from % QUARTER); start < to; start += QUARTER) {
    const hours = (Math.min(to, start + QUARTER) - Math.max(from, start)) / HOUR;
    history.push({ start, microUsd: Math.round(hours * dollarsAnHour * DOLLAR) });
  }
  return history;
}

function expectedDollars(history: Spending[], now: number, end: number): number {
  return (forecast(history, now, end)?.expected ?? NaN) / DOLLAR;
}

function relativeWidth(days: number): number {
  const result = forecast(burn(MONDAY - days * DAY, MONDAY, 1), MONDAY, MONDAY + DAY);
  return result ? (result.high - result.low) / result.expected : NaN;
}

describe('forecast', () => {
  test.each([
    ['no history', []],
    ['less than half an hour', burn(MONDAY - QUARTER, MONDAY, 4)],
    ['only zeros', burn(MONDAY - DAY, MONDAY, 0)],
    ['only spend older than 56 days', burn(MONDAY - 58 * DAY, MONDAY - 57 * DAY, 4)],
  ])('says nothing on %s', (_name, history) => {
    expect(forecast(history, MONDAY, MONDAY + DAY)).toBeNull();
    expect(timeToSpend(history, MONDAY, MONDAY + DAY, 1)).toBeNull();
  });

  test.each([0, 7, 14])('times a limit from half an hour of burn that began at minute %i', (minute) => {
    const now = MONDAY + (minute + 30) * MINUTE;
    const history = burn(now - 30 * MINUTE, now, 6);
    expect(timeToSpend(history, now, MONDAY + DAY, 30 * DOLLAR)).toBe(now + 5 * HOUR);
  });

  test('does not let a trial in the afternoon dilute the first night', () => {
    const now = MONDAY + 20 * HOUR;
    const history = [...burn(now - 6 * HOUR, now - 5 * HOUR, 0.1), ...burn(now - 30 * MINUTE, now, 6)];
    expect(expectedDollars(history, now, MONDAY + DAY)).toBeCloseTo(24);
  });

  test('learns office hours and quiet weekends', () => {
    const weekdays = Array.from({ length: 28 }, (_zero, day) => day).filter((day) => day % 7 < 5);
    const history = weekdays
      .map((day) => MONDAY + day * DAY)
      .flatMap((midnight) => burn(midnight + 9 * HOUR, midnight + 17 * HOUR, 10));
    const [saturday, monday] = [MONDAY + 26 * DAY, MONDAY + 28 * DAY];

    expect(expectedDollars(history, saturday, saturday + DAY)).toBeLessThan(20);
    expect(expectedDollars(history, monday, monday + 9 * HOUR)).toBe(0);
    expect(expectedDollars(history, monday, monday + DAY)).toBeGreaterThan(70);
  });

  test('carries a burst for hours, not for the month', () => {
    const history = [...burn(MONDAY - 28 * DAY, MONDAY - HOUR, 1), ...burn(MONDAY - HOUR, MONDAY, 20)];
    expect(expectedDollars(history, MONDAY, MONDAY + HOUR)).toBeGreaterThan(15);
    expect(expectedDollars(history, MONDAY, MONDAY + 30 * DAY)).toBeLessThan(1.2 * 30 * 24);
  });

  test('narrows the range as the history grows', () => {
    expect(relativeWidth(0.1)).toBeGreaterThan(1);
    expect(relativeWidth(28)).toBeLessThan(0.2);
  });

  test('expects nothing of a period that is over', () => {
    expect(forecast(burn(MONDAY - DAY, MONDAY, 1), MONDAY, MONDAY)).toEqual({ expected: 0, low: 0, high: 0 });
  });

  test('gives now for an amount that is already spent', () => {
    expect(timeToSpend(burn(MONDAY - DAY, MONDAY, 1), MONDAY, MONDAY + DAY, 0)).toBe(MONDAY);
  });
});

describe('on any history', () => {
  const quartersAgo = fc.oneof(fc.nat(8), fc.nat(55 * 96));
  const situations = fc
    .record({
      entries: fc.uniqueArray(fc.tuple(quartersAgo, fc.nat(50 * DOLLAR)), {
        selector: ([ago]) => ago,
        maxLength: 60,
      }),
      now: fc.integer({ min: MONDAY, max: MONDAY + QUARTER - 1 }),
      ahead: fc.oneof(
        fc.nat(DAY),
        fc.nat(31 * 24).map((hours) => hours * HOUR),
      ),
    })
    .map(({ entries, now, ahead }) => ({
      history: entries
        .map(([ago, microUsd]) => ({ start: MONDAY - ago * QUARTER, microUsd }))
        .sort((first, second) => first.start - second.start),
      now,
      end: now + ahead,
    }));

  test('the figures are whole, in order and never negative', () => {
    const holds = fc.property(situations, ({ history, now, end }) => {
      const { low, expected, high } = forecast(history, now, end) ?? { low: 0, expected: 0, high: 0 };
      expect([low, expected, high].every(Number.isSafeInteger)).toBe(true);
      expect(0 <= low && low <= expected && expected <= high).toBe(true);
    });
    fc.assert(holds, SEEDED);
  });

  test('timeToSpend agrees with forecast', () => {
    const holds = fc.property(situations, ({ history, now, end }) => {
      const expected = forecast(history, now, end)?.expected ?? 0;
      fc.pre(expected > DOLLAR);
      const time = timeToSpend(history, now, end, expected / 2) ?? NaN;

      expect(expectedDollars(history, now, time)).toBeCloseTo(expected / 2 / DOLLAR, 3);
      expect(timeToSpend(history, now, end, expected + 1)).toBeNull();
    });
    fc.assert(holds, SEEDED);
  });
});

test.each([
  ['day', DAYS],
  ['month', MONTHS],
])('beats the last %s on synthetic fleets, with a range that mostly holds', (_name, trials) => {
  const fleets = FLEET_KINDS.flatMap((kind) => [201, 202].map((seed) => simulateFleet(kind, seed)));
  const score = backtest(fleets, trials);

  expect(score.forecastError).toBeLessThan(score.lastTotalError);
  expect(score.forecastError).toBeLessThan(score.lastRestError);
  expect(score.held).toBeGreaterThan(0.65);
  expect(score.held).toBeLessThan(0.95);
});
