import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Crowd } from './reconnect-storm.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** Gives the second at which the crowd came, and that at which it passed. */
function secondsOf(connections: number, apartMs: number, waves = { count: 1, apartMs: 0 }) {
  const [crowd, startedAt, seconds] = [new Crowd(), performance.now(), new Array<number>()];
  for (const change of ['came', 'passed'] as const)
    crowd.changes.on(change, () => seconds.push(Math.round((performance.now() - startedAt) / 1000)));

  for (let wave = 0; wave < waves.count; wave++) {
    for (let node = 0; node < connections; node++) {
      crowd.noteConnection();
      jest.advanceTimersByTime(apartMs);
    }
    jest.advanceTimersByTime(waves.apartMs);
  }
  jest.runAllTimers();
  return seconds;
}

test('a small fleet is no crowd, nor is a large one that comes slowly', () => {
  expect([secondsOf(19, 0), secondsOf(1000, 100)]).toEqual([[], []]);
});

test('a crowd has passed a second after its last node', () => {
  expect(secondsOf(1000, 5)).toEqual([0, 6]);
});

test('nodes that dial without end hold up the rest only once, and for a while', () => {
  expect(secondsOf(6000, 10)).toEqual([0, 15]);
  expect(secondsOf(30, 0, { count: 100, apartMs: 10_000 })).toEqual([0, 1, 10, 11]);
});

test('a fleet that comes back again later is a new crowd', () => {
  expect(secondsOf(30, 0, { count: 2, apartMs: 100_000 })).toEqual([0, 1, 100, 101]);
});
