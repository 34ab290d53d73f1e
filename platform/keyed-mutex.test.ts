import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { KeyedMutex } from './keyed-mutex.js';

test("work waits only for that of its own key, and goes on after that one's failure", async () => {
  const mutex = new KeyedMutex();
  const done: string[] = [];
  let fail = (_error: Error) => {};
  const first = mutex.runExclusive('a', () => new Promise((_resolve, reject) => (fail = reject)));
  const second = mutex.runExclusive('a', async () => done.push('a'));
  await mutex.runExclusive('b', async () => done.push('b'));
  await nextTurn();
  expect(done).toEqual(['b']);

  fail(new Error('refused'));
  await expect(first).rejects.toThrow('refused');
  await second;
  expect(done).toEqual(['b', 'a']);
});
