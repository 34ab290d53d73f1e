import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { QueryClient, QueryObserver } from '@tanstack/react-query';
import { type Freshness, Refresher } from './refresher.js';

const event = (type: string) => ({ type });

let cache: QueryClient;
let refresher: Refresher;

beforeEach(() => {
  jest.useFakeTimers();
  cache = new QueryClient();
  refresher = new Refresher(cache);
});
afterEach(() => {
  cache.clear();
  jest.useRealTimers();
});

/** A query that a page shows, and whose reading takes `takesMs`. */
function show(name: string, meta: Freshness = {}, takesMs = 10) {
  const read = jest.fn(() => new Promise((resolve) => setTimeout(() => resolve(name), takesMs)));
  const leave = new QueryObserver(cache, { queryKey: [name], queryFn: read, meta }).subscribe(() => {});
  return { read, leave };
}

test('an event has only what it concerns read again, and a reconnection everything', async () => {
  const runs = show('runs', { concerns: ({ type }) => type.startsWith('run.') });
  const cost = show('cost', { concerns: ({ type }) => type.startsWith('cost.') });
  const readings = () => [runs, cost].map(({ read }) => read.mock.calls.length);

  refresher.notice(event('run.done'));
  await jest.advanceTimersByTimeAsync(5000);
  expect(readings()).toEqual([2, 1]);

  refresher.notice();
  await jest.advanceTimersByTimeAsync(5000);
  expect(readings()).toEqual([3, 2]);
});

test('a flood of events costs one reading for each rest, and the last event is not lost', async () => {
  const { read } = show('runs', { restMs: 1000 });
  for (let sent = 0; sent < 350; sent++) {
    refresher.notice(event('run.changed'));
    await jest.advanceTimersByTimeAsync(10);
  }
  expect(read).toHaveBeenCalledTimes(4);

  await jest.advanceTimersByTimeAsync(60_000);
  expect(read).toHaveBeenCalledTimes(5);
});

test('an event during a reading is followed by another, which does not overlap it', async () => {
  const { read } = show('slow', {}, 3000);
  refresher.notice(event('run.done'));

  await jest.advanceTimersByTimeAsync(3000);
  expect(read).toHaveBeenCalledTimes(1);
  await jest.advanceTimersByTimeAsync(1000);
  expect(read).toHaveBeenCalledTimes(2);
});

test('what has left the page is not read', async () => {
  const { read, leave } = show('runs');
  refresher.notice(event('run.done'));
  leave();
  await jest.advanceTimersByTimeAsync(5000);
  expect(read).toHaveBeenCalledTimes(1);
});
