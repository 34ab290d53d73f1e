import { expect, test } from '@jest/globals';
import { Liveness } from './liveness.js';

function expecting(timeoutMs: number) {
  const liveness = new Liveness(timeoutMs);
  liveness.expect('a');
  return liveness;
}

/** How much silence passes before a node's time is up. */
function silenceAllowedMs(liveness: Liveness) {
  for (let ticks = 0; ticks < 1000; ticks++) {
    if (liveness.tick(() => false).length > 0) return ticks * liveness.tickMs;
  }
  return Infinity;
}

test.each([500, 90_000])('a node may be silent for its whole timeout of %d ms', (timeoutMs) => {
  expect(silenceAllowedMs(expecting(timeoutMs))).toBe(timeoutMs);
});

test('only the node that is not heard runs out of time', () => {
  const liveness = expecting(1000);
  liveness.expect('b');
  const ticks = Array.from({ length: 30 }, () => liveness.tick((id) => id === 'a'));
  expect(ticks.at(-1)).toEqual(['b']);

  liveness.forget('b');
  expect(silenceAllowedMs(liveness)).toBe(1000);
});

test.each([
  [90_000, 10_000],
  [3000, 3000],
])('with a timeout of %d ms, a node whose socket closed has %d ms to dial again', (timeoutMs, graceMs) => {
  const liveness = expecting(timeoutMs);
  liveness.disconnected('a');
  expect(silenceAllowedMs(liveness)).toBe(graceMs);
});

test('a node that dials again has its whole timeout', () => {
  const liveness = expecting(90_000);
  liveness.disconnected('a');
  liveness.expect('a');
  expect(silenceAllowedMs(liveness)).toBe(90_000);
});
