import { expect, test } from '@jest/globals';
import { Channels } from '../../protocol/config/channels.js';
import type { Person } from '../channels/index.js';
import { isReachable } from './composer.js';
import { actorOf } from './people.js';

const KIM: Person = {
  chat: 'discord',
  id: '1',
  name: 'kim',
  roles: ['50'],
  isServerAdmin: false,
  channel: '9',
};

test.each<[object, Partial<Person>, string]>([
  [{}, {}, 'viewer'],
  [{}, { isServerAdmin: true }, 'admin'],
  [{ operators: ['2'] }, { isServerAdmin: true }, 'viewer'],
  [{ admins: ['2'] }, { isServerAdmin: true }, 'viewer'],
  [{ operators: ['50'] }, {}, 'operator'],
  [{ operators: ['50'], admins: [1] }, {}, 'admin'],
  [{ admins: ['1'] }, { chat: 'slack' }, 'viewer'],
])('with the lists %j, %j is a(n) %s', (lists, traits, access) => {
  const config = Channels.parse({ discord: { bot_token: 't', guild_id: '1', ...lists } });
  expect(actorOf({ ...KIM, ...traits }, config).access).toBe(access);
});

test.each([
  ['https://temporal.example.com/x', true],
  ['http://192.168.1.5:8233', true],
  ['http://127.0.0.1:8233', false],
  ['http://localhost:8233', false],
  ['http://[::1]:8233', false],
  ['http://hub:8233', false],
])('a phone can open %s: %s', (url, expected) => {
  expect(isReachable(url)).toBe(expected);
});
