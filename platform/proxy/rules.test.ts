import { expect, test } from '@jest/globals';
import { thrownBy } from '../../test/support/failures.js';
import { proxyFor } from './rules.js';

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
