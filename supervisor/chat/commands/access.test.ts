import { expect, test } from '@jest/globals';
import { SupervisorConfig } from '../../../protocol/config/supervisor.js';
import { Settings } from '../../core/settings/settings.js';
import { Teams } from '../../core/settings/teams.js';
import type { Person } from '../channels/port.js';
import { isReachable } from './composer.js';
import { ChatAccess } from './access.js';

const KIM: Person = {
  chat: 'discord',
  id: '1',
  name: 'kim',
  roles: ['50'],
  isServerAdmin: false,
  channel: '9',
};

function peopleOf(discord: object, teams = {}) {
  const channels = { discord: { bot_token: 't', guild_id: '1', ...discord } };
  const config = SupervisorConfig.parse({ server: { auth_token: 't' }, channels, teams });
  return new ChatAccess(config.channels, new Teams(new Settings(config)));
}

test.each<[object, Partial<Person>, string]>([
  [{}, {}, 'viewer'],
  [{}, { isServerAdmin: true }, 'admin'],
  [{ operators: ['2'] }, { isServerAdmin: true }, 'viewer'],
  [{ admins: ['2'] }, { isServerAdmin: true }, 'viewer'],
  [{ operators: ['50'] }, {}, 'operator'],
  [{ operators: ['50'], admins: [1] }, {}, 'admin'],
  [{ admins: ['1'] }, { chat: 'slack' }, 'viewer'],
])('with the lists %j, %j is a(n) %s', (lists, traits, access) => {
  expect(peopleOf(lists).actorOf({ ...KIM, ...traits }).access).toBe(access);
});

const withTeams = peopleOf(
  { admins: ['7'], channels: { alerts: '9', red: '10', 'red-too': '10', blue: '11' } },
  {
    red: { channels: ['discord#red-too'], operators: ['2'] },
    blue: { channels: ['discord#blue'], admins: ['3'] },
  },
);

test.each([
  ['anybody in a team’s channel, under each of its names', '1', '10', 'viewer', 'red'],
  ['a member there', '2', '10', 'operator', 'red'],
  ['an admin of another team there', '3', '10', 'viewer', 'red'],
  ['an admin of the fleet there', '7', '10', 'admin', 'red'],
  ['a member in a channel of the fleet', '2', '9', 'operator', 'red'],
  ['a member anywhere else', '3', '99', 'admin', 'blue'],
  ['anybody in a channel of the fleet', '1', '9', 'viewer', undefined],
  ['an admin of the fleet anywhere else', '7', '99', 'admin', undefined],
])('%s', (_who, id, channel, access, team) => {
  const actor = withTeams.actorOf({ ...KIM, id, channel });
  expect([actor.access, actor.team?.name]).toEqual([access, team]);
});

test('with teams, somebody who is not listed gets nothing outside the channels', () => {
  expect(() => withTeams.actorOf({ ...KIM, channel: '99' })).toThrow('you are not listed');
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
