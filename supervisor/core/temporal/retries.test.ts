import { expect, jest, test } from '@jest/globals';
import { Retries } from './retries.js';

const UNAVAILABLE = Object({ code: 14, details: '' });

test('a retry that is due is made before the end, and is the last', async () => {
  const retries = new Retries();
  const { retryableDecider, delayFunction } = retries.options;
  const retry = jest.fn();
  expect(retryableDecider(1, UNAVAILABLE)).toBe(true);
  setTimeout(retry, delayFunction(1, UNAVAILABLE));

  await retries.end();

  expect(retry).toHaveBeenCalled();
  expect(retryableDecider(2, UNAVAILABLE)).toBe(false);
});
