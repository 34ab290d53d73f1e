import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, expect, jest, test } from '@jest/globals';
import * as z from 'zod';
import { HalError } from '../../../protocol/errors.js';
import { silentLog } from '../../../test/support/failures.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { gate, until } from '../../../test/support/until.js';
import { Hooks } from '../hooks.js';
import { Store } from '../store/store.js';
import { Outbox } from './outbox.js';

const A = { destination: 'node/a' };
const B = { destination: 'chat/b' };

const newFolder = scratchFolders();
const running: (() => void)[] = [];

function start(file = ':memory:') {
  const store = new Store(file);
  const outbox = new Outbox(store, new Hooks(), silentLog);
  const send = jest.fn(async (_text: string) => {});
  const post = outbox.kind('message', z.string(), send);
  const signal = outbox.kind('signal', z.string(), send);
  const stop = () => {
    outbox.stop();
    store.close();
  };
  running.push(stop);
  outbox.start();

  /** Every try so far, once all that needs no timer has happened. */
  const tries = () => nextTurn().then(() => send.mock.calls.flat());
  return { store, outbox, send, post, signal, stop, tries };
}

afterEach(() => {
  for (const stop of running.splice(0)) stop();
  jest.useRealTimers();
});

test('rows leave at once and in order, but not before their commit', async () => {
  const { store, post, send, tries } = start();
  store.transaction(() => {
    for (const text of ['1', '2', '3']) post(text, A);
    expect(send).not.toHaveBeenCalled();
  });
  expect(await tries()).toEqual(['1', '2', '3']);
});

test('nothing is sent from a transaction that is rolled back', async () => {
  const { store, post, tries } = start();
  const work = () => {
    post('undone', A);
    throw new Error('failed');
  };

  expect(() => store.transaction(work)).toThrow('failed');
  post('kept', A);
  expect(await tries()).toEqual(['kept']);
});

test('a slow destination holds up its own rows, and no others', async () => {
  const { post, send, tries } = start();
  const { open, opened } = gate();
  send.mockReturnValueOnce(opened);
  post('a1', A);
  post('a2', A);
  post('b1', B);
  expect(await tries()).toEqual(['a1', 'b1']);

  open();
  expect(await tries()).toEqual(['a1', 'b1', 'a2']);
});

test('a failed row is tried again after a wait, and is not overtaken', async () => {
  const { store, post, send, tries } = start();
  send.mockRejectedValueOnce(new HalError('node_offline', 'down'));
  store.transaction(() => ['1', '2'].forEach((text) => post(text, A)));

  await until('the retry', () => send.mock.calls.length > 1);
  expect(await tries()).toEqual(['1', '1', '2']);
});

test('retryNow cuts short the wait of the destinations that it names', async () => {
  const { outbox, post, send, tries } = start();
  send
    .mockRejectedValueOnce(new HalError('node_offline', 'down'))
    .mockRejectedValueOnce(new HalError('node_offline', 'down'));
  post('a', A);
  post('b', B);
  await tries();

  outbox.retryNow('node/');
  expect((await tries()).slice(0, 3)).toEqual(['a', 'b', 'a']);
});

test('waiting rows coalesce within their kind and destination', async () => {
  const { post, signal, send, tries } = start();
  const [a, b] = [gate(), gate()];
  send.mockReturnValueOnce(b.opened).mockReturnValueOnce(a.opened);
  post('b', B);
  signal('signal to b', B);
  signal('v1', { ...A, coalesce: true });
  signal('v2', { ...A, coalesce: true });
  post('message', A);
  signal('v3', { ...A, coalesce: true });

  a.open();
  expect(await tries()).toEqual(['b', 'v1', 'message', 'v3']);
  b.open();
  expect((await tries()).at(-1)).toBe('signal to b');
});

test('a row that replaces the one being sent is sent too', async () => {
  const { signal, tries } = start();
  for (const text of ['v1', 'v2']) signal(text, { ...A, coalesce: true });
  expect(await tries()).toEqual(['v1', 'v2']);
});

test('a row waits for its notBefore, and holds up none that is due', async () => {
  const { post, send, tries } = start();
  post('in an hour', { ...A, notBefore: new Date(Date.now() + 3_600_000) });
  post('now', A);
  expect(await tries()).toEqual(['now']);

  const notBefore = new Date(Date.now() + 30);
  const sentAt = new Promise<number>((resolve) => send.mockImplementation(async () => resolve(Date.now())));
  post('soon', { ...A, notBefore });
  expect(await sentAt).toBeGreaterThanOrEqual(notBefore.getTime());
  expect(await tries()).toEqual(['now', 'soon']);
});

test('a row that fell due while the machine slept leaves within a minute', async () => {
  jest.useFakeTimers();
  const { post, send } = start();
  const notBefore = new Date(Date.now() + 3_600_000);
  post('due', { ...A, notBefore });

  jest.setSystemTime(notBefore);
  await jest.advanceTimersByTimeAsync(60_000);
  expect(send.mock.calls).toEqual([['due']]);
});

test('after a restart, what had not arrived is sent', async () => {
  const file = join(newFolder(), 'hal.db');
  const first = start(file);
  first.post('arrived', A);
  await first.tries();
  first.send.mockReturnValue(new Promise(() => {}));
  first.post('under way', A);
  first.post('waiting', A);
  first.stop();

  expect(await start(file).tries()).toEqual(['under way', 'waiting']);
});

test('destinations that are held wait, others do not, and all leaves when the hold ends', async () => {
  const { outbox, post, tries } = start();
  outbox.hold('chat/');
  post('message', B);
  post('brake', A);
  expect(await tries()).toEqual(['brake']);

  outbox.release('chat/');
  await until('the message', async () => (await tries()).length === 2);
});
