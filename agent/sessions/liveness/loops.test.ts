import { expect, test } from '@jest/globals';
import { LoopDetector } from './loops.js';

test.each([
  ['aaaaa', 5],
  ['xyababababab', 12],
  ['abcabcabcabcabc', 15],
  ['aaaabaaaacaaaad', 0],
])('in the calls %s, a loop closes at call %i', (calls, position) => {
  const detector = new LoopDetector();
  expect(calls.split('').findIndex((call) => detector.closesLoop('s1', call)) + 1).toBe(position);
});

test('sessions that each make the same call once are no loop', () => {
  const detector = new LoopDetector();
  expect(['1', '2', '3', '4', '5'].some((sessionId) => detector.closesLoop(sessionId, 'a'))).toBe(false);
});
