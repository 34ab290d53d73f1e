import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { nodeInviteCommand } from '../../../protocol/commands/index.js';
import type { Actor } from '../../core/access/actor.js';
import { installLine, ownAddress, warningsAbout } from './install-line.js';

const admin: Actor = { name: 'admin', access: 'admin', team: null, surface: 'rest' };

test('plain words are not quoted', () => {
  expect(installLine('http://hub:8420', 'secret', ['app=/srv/app', 'lib'])).toBe(
    'curl -fsSL http://hub:8420/install-agent | sudo bash -s -- --supervisor http://hub:8420 --invite secret ' +
      '--project app=/srv/app --project lib',
  );
});

test('a shell reads other words back as they were given', () => {
  const project = `my app=/srv/it's $HOME; a=b`;
  const words = installLine('http://[::1]:8420', 'secret', [project]).split(' -- ')[1];
  const read = execFileSync('sh', ['-c', `printf '%s\\n' ${words}`], { encoding: 'utf8' });
  expect(read.split('\n')).toEqual([
    '--supervisor',
    'http://[::1]:8420',
    '--invite',
    'secret',
    '--project',
    project,
    '',
  ]);
});

test.each([[['app=srv']], [['a/b']], [['..']], [['=/srv']], [['app=/a\nb']], [['app', 'app=/srv']]])(
  'the projects %j are refused',
  (project) => expect(nodeInviteCommand.args.safeParse({ project }).success).toBe(false),
);

test("server.public_url comes before the caller's address", () => {
  const caller = { ...admin, origin: 'http://10.0.0.1:8420' };
  expect(ownAddress('https://hub', caller)).toBe('https://hub');
  expect(ownAddress(null, caller)).toBe(caller.origin);
  expect(() => ownAddress(null, admin)).toThrow('does not know its own address');
});

test.each([
  ['http://localhost:8420', 1],
  ['http://127.0.0.1', 1],
  ['http://[::1]:8420', 1],
  ['http://127.example.com', 0],
  ['https://hub', 0],
])('%s gets %i warnings', (url, count) => expect(warningsAbout(url)).toHaveLength(count));
