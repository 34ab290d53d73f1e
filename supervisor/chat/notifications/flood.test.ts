import { expect, test } from '@jest/globals';
import { FloodLimiter } from './flood.js';

/** Gives the messages, as [second, how many events each tells of], for events that come at these times. */
function messagesFor(times: number[]) {
  const limiter = new FloodLimiter();
  const messages: [number, number][] = [];
  let waiting: number[] = [];

  for (let now = 0; now <= Math.max(...times) + 60_000; now += 50) {
    waiting.push(...times.filter((time) => time === now));
    const step = limiter.next(
      waiting.slice(0, 1).map((oldestAt) => ({ kind: 'k', count: waiting.length, oldestAt })),
      now,
    );
    if (!step || 'waitUntil' in step) continue;

    const count = step.send === 'one' ? 1 : waiting.length;
    messages.push([Math.floor(now / 1000), count]);
    waiting = waiting.slice(count);
    limiter.recordSent(step, now);
  }
  return messages;
}

const every = (stepMs: number, count: number) => Array.from({ length: count }, (_, index) => index * stepMs);

test('a handful passes at once, and a trickle is never held', () => {
  expect(messagesFor(every(0, 5))).toEqual(every(0, 5).map(() => [0, 1]));
  expect(messagesFor(every(10_000, 20))).toEqual(every(10, 20).map((second) => [second, 1]));
});

test('200 at once are one summary, and 200 in half a minute are seven messages', () => {
  expect(messagesFor(every(0, 200))).toEqual([[3, 200]]);
  expect(messagesFor(every(150, 200)).map(([, count]) => count)).toEqual([1, 1, 1, 1, 1, 21, 174]);
});

test('a flood of one kind holds up no other', () => {
  const backlogs = [
    { kind: 'flood', count: 100, oldestAt: 0 },
    { kind: 'approval', count: 1, oldestAt: 1 },
  ];
  expect(new FloodLimiter().next(backlogs, 2)).toEqual({ send: 'one', kind: 'approval' });
});
