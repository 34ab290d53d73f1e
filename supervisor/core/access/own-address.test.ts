import { expect, test } from '@jest/globals';
import { linkAddress, nodeAddress } from './own-address.js';

const OWN = { pem: '', pin: 'PIN' };
const DEFAULTS = { port: 8420, tls: null, allow_plain_text: false, trusted_proxies: [] };
const ON_THE_HUB = { origin: 'http://127.0.0.1:8420' };
const PROXY = { trusted_proxies: ['10.0.0.1'] };

test.each([
  [
    'its own name, in plain text on the hub',
    'http://hub:8420',
    {},
    { origin: 'http://hub:8420' },
    'https://hub:8420 PIN',
  ],
  ['loopback', 'http://127.0.0.1:8420', {}, ON_THE_HUB, 'http://127.0.0.1:8420 null'],
  ['a public_url at its port', 'https://hub:8420', {}, ON_THE_HUB, 'https://hub:8420 PIN'],
  ['an IPv6 address', 'http://[fd00::1]:8420', {}, ON_THE_HUB, 'https://[fd00::1]:8420 PIN'],
  ['allowed plain text', 'http://hub:8420', { allow_plain_text: true }, ON_THE_HUB, 'https://hub:8420 PIN'],
  ['a mapped port', 'https://hub:9000', {}, { origin: 'https://hub:9000' }, 'https://hub:9000 PIN'],
  ['a proxy that is not listed', 'https://example.com/hal', {}, ON_THE_HUB, 'https://example.com/hal null'],
  [
    'a call through that proxy',
    'https://example.com',
    {},
    { origin: 'https://example.com', isProxied: true },
    'https://example.com null',
  ],
  [
    'a listed proxy at the same port',
    'https://example.com:8420',
    PROXY,
    ON_THE_HUB,
    'https://example.com:8420 null',
  ],
  [
    'a call past a listed proxy',
    'https://hub:8420',
    PROXY,
    { origin: 'https://hub:8420' },
    'https://hub:8420 PIN',
  ],
])('the address for a node, with %s', (_name, written, server, caller, expected) => {
  const { url, pin } = nodeAddress(written, { ...DEFAULTS, ...server }, OWN, caller);
  expect(`${url} ${pin}`).toBe(expected);
});

test('with server.tls a node gets https://, and no pin of a certificate that is not shown', () => {
  const server = { ...DEFAULTS, tls: { cert: 'hub.pem', key: 'hub.key' } };
  expect(nodeAddress('http://hub:8420', server, undefined, ON_THE_HUB)).toEqual({
    url: 'https://hub:8420',
    pin: null,
  });
});

test.each([
  ['default settings', {}, OWN, 'https://hub:8420'],
  ['allowed plain text', { allow_plain_text: true }, OWN, 'http://hub:8420'],
  ['a listed proxy', PROXY, OWN, 'http://hub:8420'],
  ['no certificate', {}, undefined, 'http://hub:8420'],
])('the address for a link, with %s', (_name, server, own, expected) => {
  expect(linkAddress('http://hub:8420', { ...DEFAULTS, ...server }, own)).toBe(expected);
});
