import { expect, test } from '@jest/globals';
import { SupervisorConfig } from '../../protocol/config/supervisor.js';
import { formatKey } from './problems.js';
import { validate } from './validate.js';

const channels = { slack: { bot_token: 't', channels: { one: 'C1', again: 'C1', two: 'C2' } } };

test.each([
  [
    {
      a: { projects: ['app-*', 'app-1'], channels: ['slack#one'] },
      b: { projects: ['lib-*'], channels: ['slack#two'] },
    },
    /^$/,
  ],
  [
    { a: { projects: ['app-*'] }, b: { projects: ['x', '*-web'] } },
    /^teams.b.projects\[1\] overlaps with "app-\*" of the team a/,
  ],
  [
    { a: { channels: ['slack#one'] }, b: { channels: ['slack#again'] } },
    /^teams.b.channels\[0\] overlaps with "slack#one"/,
  ],
  [{ a: { channels: ['slack#tow'] } }, /is no channel. Did you mean "slack#two"/],
  [{ a: { operators: ['kim'] } }, /must be a person's id/],
  [{ '*': {} }, /is not a usable name/],
])('the teams %j: %s', (teams, complaint) => {
  const { problems } = validate(SupervisorConfig, { server: { auth_token: 't' }, channels, teams });
  expect(problems.map((problem) => `${formatKey(problem.path)} ${problem.complaint}`).join()).toMatch(
    complaint,
  );
});
