import { expect, test } from '@jest/globals';
import { createSecretMasker } from './secrets.js';

test.each(['https://n8n.test/webhook/the-key', 'https://me:word@n8n.test/webhook/the-key'])(
  'the secret address %s is masked whole',
  (address) => {
    expect(createSecretMasker([address])(`POST ${address} failed`)).toBe('POST [masked] failed');
  },
);

test('the login of any other address is masked', () => {
  expect(createSecretMasker([])('https://me:word@git.test/app')).toBe('https://[masked]@git.test/app');
});
