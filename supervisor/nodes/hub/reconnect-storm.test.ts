import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { ReconnectStorm } from './reconnect-storm.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** Gives the second at which the storm came, and that at which it passed. */
function secondsOf(connections: number, apartMs: number, waves = { count: 1, apartMs: 0 }) {
  const [startedAt, seconds] = [performance.now(), new Array<number>()];
  const storm = new ReconnectStorm(() => seconds.push(Math.round((performance.now() - startedAt) / 1000)));

  for (let wave = 0; wave < waves.count; wave++) {
    for (let node = 0; node < connections; node++) {
      storm.noteConnection();
      jest.advanceTimersByTime(apartMs);
    }
    jest.advanceTimersByTime(waves.apartMs);
  }
  jest.runAllTimers();
  return seconds;
}

test('a small fleet is no storm, nor is a large one that comes slowly', () => {
  expect([secondsOf(19, 0), secondsOf(1000, 100)]).toEqual([[], []]);
});

test('a storm has passed a second after its last node', () => {
  expect(secondsOf(1000, 5)).toEqual([0, 6]);
});

test('nodes that dial without end hold up the rest only once, and for a while', () => {
  expect(secondsOf(6000, 10)).toEqual([0, 15]);
  expect(secondsOf(30, 0, { count: 100, apartMs: 10_000 })).toEqual([0, 1, 10, 11]);
});

test('a fleet that comes back again later is a new storm', () => {
  expect(secondsOf(30, 0, { count: 2, apartMs: 100_000 })).toEqual([0, 1, 100, 101]);
});
