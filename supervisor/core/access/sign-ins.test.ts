import { PassThrough } from 'node:stream';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { thrownBy } from '../../../test/support/failures.js';
import { Store } from '../store/store.js';
import { SignIns } from './sign-ins.js';

const HOUR_MS = 3_600_000;

let store: Store;
let signIns: SignIns;

beforeEach(() => {
  jest.useFakeTimers();
  store = new Store(':memory:');
  signIns = new SignIns(store, 'the-server-token');
});
afterEach(() => {
  store.close();
  jest.useRealTimers();
});

test('a link signs in once, and not after an hour', () => {
  const [used, late] = [signIns.issue('link', 't1'), signIns.issue('link', 't1')];
  jest.advanceTimersByTime(HOUR_MS - 1);
  expect(signIns.spendLink(used.secret)).toBe('t1');
  expect(thrownBy(() => signIns.spendLink(used.secret))).toMatchObject({ code: 'link_spent' });

  jest.advanceTimersByTime(1);
  expect(thrownBy(() => signIns.spendLink(late.secret))).toMatchObject({ code: 'link_spent' });
});

test("a link's code is no cookie, a cookie is no link, and an id is neither", () => {
  const [link, cookie] = [signIns.issue('link', 't1').secret, signIns.issue('browser', 't1').secret];
  expect(signIns.find('browser', cookie)).toMatchObject({ tokenId: 't1' });
  expect([
    signIns.find('browser', link),
    signIns.find('link', cookie),
    signIns.find('browser', cookie.replace(/.{48}$/, '0'.repeat(48))),
  ]).toEqual([undefined, undefined, undefined]);
});

test("a sign-in outlives a restart, and not a change of the server's token", () => {
  const { secret } = signIns.issue('browser', 't1');
  expect(new SignIns(store, 'the-server-token').find('browser', secret)).toBeDefined();
  expect(new SignIns(store, 'another-token').find('browser', secret)).toBeUndefined();
});

test("a sign-in's stream is cut when it signs out, or after 14 days", () => {
  const [left, kept] = [1, 2].map(() => {
    const signIn = signIns.find('browser', signIns.issue('browser', 't1').secret);
    const stream = new PassThrough();
    signIns.closeAtEnd(signIn, stream);
    return { signIn, stream };
  });
  signIns.end(left.signIn);
  jest.advanceTimersByTime(14 * 24 * HOUR_MS - 1);
  expect([left.stream.destroyed, kept.stream.destroyed]).toEqual([true, false]);

  jest.advanceTimersByTime(1);
  expect(kept.stream.destroyed).toBe(true);
});
