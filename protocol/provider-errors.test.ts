import { expect, test } from '@jest/globals';
import { classifyProviderError, retryAfterMs } from './provider-errors.js';

test.each([
  [401, 'The API key is not valid.', '', 'auth'],
  [400, 'API key not valid. Please pass a valid API key.', '', 'auth'],
  [429, 'Rate limit reached. Add a payment method on the billing page.', '', 'rate_limit'],
  [undefined, 'Too Many Requests', '', 'rate_limit'],
  [429, 'Quota exceeded for this metric. Please retry in 12.5s.', '', 'rate_limit'],
  [undefined, 'Resource has been exhausted (e.g. check quota).', '', 'rate_limit'],
  [429, 'Refused.', '{"error":{"code":"insufficient_quota"}}', 'quota'],
  [undefined, 'The account has no quota left.', '', 'quota'],
  [400, 'Your credit balance is too low.', '', 'quota'],
  [402, 'Payment Required', '', 'quota'],
  [400, 'prompt is too long: 210000 tokens', '', 'context_overflow'],
  [503, 'The billing service is down.', '', 'provider'],
  [undefined, 'Connection reset', '', 'provider'],
])('%s %s %s is %s', (status, message, body, cause) => {
  expect(classifyProviderError({ status, message, body })).toBe(cause);
});

test('Retry-After is read as seconds or as a date', () => {
  const now = Date.parse('2030-01-01T00:00:00Z');
  const headers = [
    '1.5',
    'Tue, 01 Jan 2030 00:01:00 GMT',
    'Mon, 31 Dec 2029 00:00:00 GMT',
    'soon',
    undefined,
  ];
  expect(headers.map((header) => retryAfterMs(header, now))).toEqual([
    1500,
    60_000,
    undefined,
    undefined,
    undefined,
  ]);
});
