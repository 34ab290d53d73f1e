import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { findConnection, loginFile, saveLogin } from './connection.js';

const SAVED = { url: 'http://saved:8420', token: 'saved' };

let home: string;

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'halctl-'));
  jest.replaceProperty(process, 'env', { HAL_HOME: home });
});
afterEach(() => {
  jest.restoreAllMocks();
  rmSync(home, { recursive: true });
});

test('flags come before the environment, which comes before the saved login', () => {
  saveLogin(SAVED);
  expect(findConnection({})).toEqual(SAVED);

  Object.assign(process.env, { HAL_URL: 'env:1', HAL_TOKEN: 'env' });
  expect(findConnection({})).toEqual({ url: 'http://env:1', token: 'env' });
  expect(findConnection({ url: 'wss://flag/', token: 'flag' })).toEqual({
    url: 'https://flag',
    token: 'flag',
  });
});

test('a saved token goes only to its own address, however that is written', () => {
  saveLogin(SAVED);
  expect(findConnection({ url: 'saved:8420/' }).token).toBe('saved');
  expect(findConnection({ url: 'saved:8421' }).token).toBeUndefined();
});

test('only its owner can read the login', () => {
  saveLogin(SAVED);
  expect(statSync(loginFile()).mode & 0o777).toBe(0o600);
});

test('a missing or malformed address or token is explained', () => {
  expect(() => findConnection({})).toThrow('No supervisor is known');
  expect(() => findConnection({ url: 'ftp://hub' })).toThrow('is not an address');
  expect(() => findConnection({ url: 'hub', token: 'two words' })).toThrow('The token is empty, or holds');
});

test('a login from before the pin keeps its token when HAL_PIN is set', () => {
  saveLogin({ url: 'http://saved:8420', token: 'saved' });
  process.env.HAL_PIN = `sha256//${'A'.repeat(43)}=`;
  expect(findConnection({})).toMatchObject({ url: 'https://saved:8420', token: 'saved' });
});

test('a pin makes an address https, and a saved one goes only with its own address', () => {
  const pin = `sha256//${'A'.repeat(43)}=`;
  saveLogin({ url: 'https://saved:8420', token: 'saved', pin });
  expect(findConnection({ url: 'saved:8420' })).toEqual({ url: 'https://saved:8420', token: 'saved', pin });
  expect(findConnection({ url: 'https://other:8420' })).toEqual({ url: 'https://other:8420' });

  process.env.HAL_PIN = ` ${pin}\n`;
  expect(findConnection({ url: 'http://other:8420' })).toEqual({ url: 'https://other:8420', pin });
  process.env.HAL_PIN = pin.slice(0, -1);
  expect(() => findConnection({})).toThrow('is not a pin');
});
