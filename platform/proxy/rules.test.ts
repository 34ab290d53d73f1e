import { expect, test } from '@jest/globals';
import { thrownBy } from '../../test/support/failures.js';
import { proxyFor, withDirectLoopback } from './rules.js';

const BOTH = { http_proxy: 'plain.test:3128', HTTPS_PROXY: 'http://secure.test:3128' };

test.each([
  ['http://hub.test', 'http://plain.test:3128/'],
  ['ws://hub.test', 'http://plain.test:3128/'],
  ['https://hub.test', 'http://secure.test:3128/'],
  ['wss://hub.test', 'http://secure.test:3128/'],
  ['https://localhost:8420', undefined],
  ['http://127.0.0.2', undefined],
  ['ws://[::1]:8420', undefined],
  ['http://0.0.0.0:8420', undefined],
  ['http://[::ffff:127.0.0.1]', undefined],
  ['http://[::ffff:192.0.2.7]', 'http://plain.test:3128/'],
])('%s goes through %s', (address, proxy) => {
  expect(proxyFor(address, BOTH)?.href).toBe(proxy);
});

test.each([
  ['*', 'hub.test', true],
  ['other.test, Corp.test', 'hub.corp.test', true],
  ['.corp.test', 'corp.test', true],
  ['*.corp.test', 'hub.corp.test', true],
  ['corp.test', 'notcorp.test', false],
  ['other.test,', 'hub.test', false],
  ['hub.test:443', 'hub.test', true],
  ['hub.test:443', 'hub.test:8420', false],
  ['192.0.2.0/24', '192.0.2.7', true],
  ['192.0.2.0/30,2.7,192.0.2.0/99,::/0', '192.0.2.7', false],
  ['2001:db8::/32', '[2001:db8::7]', true],
  ['2001:db8::7', '[2001:db8::7]', true],
  ['[2001:db8::7]:8420', '[2001:db8::7]:8420', true],
])('NO_PROXY=%s exempts %s: %s', (NO_PROXY, host, isExempt) => {
  expect(proxyFor(`https://${host}`, { ...BOTH, NO_PROXY }) === undefined).toBe(isExempt);
});

test.each(['socks5://kim:secret@proxy.test', 'http://kim:secret@'])(
  '%s is refused, and not quoted',
  (https_proxy) => {
    expect(thrownBy(() => proxyFor('https://hub.test', { https_proxy }))).toMatchObject({
      code: 'bad_config',
      message: 'https_proxy is not the address of an HTTP proxy.',
    });
    expect(proxyFor('https://localhost', { https_proxy })).toBeUndefined();
  },
);

test('all_proxy serves a scheme that has no proxy of its own', () => {
  const env = { ALL_PROXY: 'all.test:3128', https_proxy: 'secure.test:3128' };
  const hosts = ['http://hub.test', 'https://hub.test'].map((address) => proxyFor(address, env)?.hostname);
  expect(hosts).toEqual(['all.test', 'secure.test']);
});

test('a SOCKS all_proxy is refused only for a connection that would take it', () => {
  const env = { ALL_PROXY: 'socks5://proxy.test', no_proxy: 'corp.test' };
  expect(() => proxyFor('https://hub.test', env)).toThrow('all_proxy is not the address of an HTTP proxy.');
  for (const host of ['127.0.0.1', 'corp.test']) expect(proxyFor(`https://${host}`, env)).toBeUndefined();
});

test.each([
  [{ A: 'b' }, undefined],
  [{ https_proxy: 'proxy.test' }, 'corp.test,localhost,127.0.0.1,::1'],
  [{ NO_PROXY: 'own.test' }, 'own.test,localhost,127.0.0.1,::1'],
  [{ no_proxy: '' }, 'localhost,127.0.0.1,::1'],
])('%j, laid over other variables, exempts %s', (own, list) => {
  const inherited = withDirectLoopback({ ...BOTH, no_proxy: 'corp.test' });
  expect(withDirectLoopback(own, inherited)).toEqual({ ...own, no_proxy: list, NO_PROXY: list });
});
