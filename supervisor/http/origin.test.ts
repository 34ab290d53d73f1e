import { expect, test } from '@jest/globals';
import { isFromOwnPage } from './origin.js';

test.each([
  ['POST', { origin: 'http://hub:8420' }, true],
  ['POST', { origin: 'https://hal.example' }, true],
  ['POST', { origin: 'https://proxy.example', 'sec-fetch-site': 'same-origin' }, true],
  ['GET', {}, true],
  ['GET', { 'sec-fetch-site': 'none' }, true],
  ['POST', {}, false],
  ['POST', { origin: 'null' }, false],
  ['POST', { origin: 'http://hub:3000' }, false],
  ['POST', { origin: 'http://hal.example' }, false],
  ['POST', { origin: 'https://hal.example.other.example' }, false],
  ['POST', { origin: 'http://hub:8420', 'sec-fetch-site': 'same-site' }, false],
  ['POST', { 'sec-fetch-site': 'none' }, false],
  ['GET', { origin: 'http://other.example' }, false],
  ['GET', { 'sec-fetch-site': 'cross-site' }, false],
])('%s with %j is from the own page: %s', (method, headers, expected) => {
  expect(isFromOwnPage(method, { host: 'hub:8420', ...headers }, 'https://hal.example/hal')).toBe(expected);
});
