import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { CommitScheduler } from './commit-scheduler.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** Gives how long the next events wait, after a commit of `before` events that took `tookMs`. */
function waitOf({ before = 50, tookMs = 10, next = 50, isActive = false }) {
  const commits: number[] = [];
  const scheduler = new CommitScheduler(
    () => {
      commits.push(performance.now());
      jest.advanceTimersByTime(tookMs);
    },
    { isActive },
  );
  scheduler.add(before);
  jest.runAllTimers();

  const addedAt = performance.now();
  for (let event = 0; event < next; event++) scheduler.add(1);
  jest.runAllTimers();
  expect(commits).toHaveLength(2);
  return (commits[1] ?? NaN) - addedAt;
}

test.each([
  ['a quiet fleet does not wait', { before: 1, tookMs: 10, next: 1 }, 0],
  ['a busy one waits as long as the last commit took', { before: 50, tookMs: 10, next: 50 }, 10],
  ['a slow disk does not make the wait long', { before: 50, tookMs: 900, next: 50 }, 20],
  ['a fleet that comes back is let in before its backlogs', { next: 300, isActive: true }, 500],
  ['a backlog cuts the wait short', { before: 50, tookMs: 10, next: 300 }, 0],
])('%s', (_name, load, waitMs) => {
  // The fake clock may put an immediate one millisecond after its timer.
  expect(waitOf(load) - waitMs).toBeGreaterThanOrEqual(0);
  expect(waitOf(load) - waitMs).toBeLessThanOrEqual(1);
});
