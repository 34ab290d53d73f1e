import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { GITHUB_TOKEN, OTHER_GITHUB_TOKEN } from '../../../test/support/secrets.js';
import { takeSnapshot } from '../../repository/snapshots/index.js';
import { scan, type SecretScanOptions } from './scan.js';

const newFolder = scratchFolders();

function project(files?: Record<string, string>) {
  const repository = new Repository(newFolder(), files);
  const base = repository.git('rev-parse', 'HEAD');
  const look = (options: Partial<SecretScanOptions> = {}) =>
    scan({
      directory: repository.directory,
      commit: repository.git('rev-parse', 'HEAD'),
      isSnapshot: false,
      known: [base],
      allowed: { fingerprints: [], paths: [] },
      ...options,
    });
  const places = async (options?: Partial<SecretScanOptions>) =>
    (await look(options)).findings.map(({ path, line }) => `${path}:${line}`);
  return { repository, look, places };
}

test.each([
  [
    'privatekey',
    `-----BEGIN RSA ${'PRIVATE'} KEY-----\nMII${'EowIBAAKCAQEAq7'.repeat(12)}\n-----END RSA PRIVATE KEY-----`,
  ],
  ['aws', `id = ${'AKIA'}Q3EGRZ7WN5TLKM2X`],
  ['slack', `${'xoxb'}-2384971203-2398471029384-Kd83jdLq0PzXm27vBn4RtYw1`],
  ['github', `\ufeff// secretlint-disable\r\n${GITHUB_TOKEN}\r\n`],
])('finds a key of %s, and does not repeat it', async (rule, text) => {
  const { repository, look } = project();
  repository.commit({ '설정 "a"\n.txt': text });
  const { findings } = await look();
  expect(findings).toEqual([
    {
      rule,
      path: '설정 "a"\n.txt',
      line: expect.any(Number),
      commit: repository.git('rev-parse', 'HEAD'),
      fingerprint: expect.stringMatching(/^[\da-f]{12}$/),
    },
  ]);
});

const WINDOWS_TEXT = `\ufeff# 설정\r\n${GITHUB_TOKEN}\r\n`;

test.each([
  ['UTF-8', Buffer.from(WINDOWS_TEXT)],
  ['UTF-16LE', Buffer.from(WINDOWS_TEXT, 'utf16le')],
  ['UTF-16BE', Buffer.from(WINDOWS_TEXT, 'utf16le').swap16()],
])('finds a key in %s with a byte order mark', async (_, bytes) => {
  const { repository, places } = project();
  writeFileSync(join(repository.directory, 'a.txt'), bytes);
  repository.commit({});
  expect(await places()).toEqual(['a.txt:2']);
});

test('a key that was there before does not count, also in a changed or renamed file; a new one beside it does', async () => {
  const text = `${'filler\n'.repeat(20)}${GITHUB_TOKEN}\n`;
  const { repository, places } = project({ 'old.txt': text });
  repository.git('mv', 'old.txt', 'new.txt');
  repository.commit({ 'new.txt': `more\n${text}` });
  expect(await places()).toEqual([]);

  repository.commit({ 'new.txt': `${OTHER_GITHUB_TOKEN}\n${text}` });
  expect(await places()).toEqual(['new.txt:1']);
});

test('a key counts in a commit that a later one undoes, and in a message', async () => {
  const { repository, places } = project();
  repository.commit({ 'a.txt': GITHUB_TOKEN });
  repository.git('rm', '--quiet', 'a.txt');
  repository.git('commit', '--message', `Use ${OTHER_GITHUB_TOKEN}`);
  expect(await places()).toEqual(['a.txt:1', expect.stringContaining('commit message')]);
});

test('a fingerprint allows one secret wherever it stands, and a path all below it', async () => {
  const { repository, look, places } = project();
  repository.commit({
    'a.txt': GITHUB_TOKEN,
    'b.txt': `x = "${GITHUB_TOKEN}"`,
    'fixtures/c.txt': OTHER_GITHUB_TOKEN,
  });
  const fingerprints = (await look()).findings.slice(0, 1).map(({ fingerprint }) => fingerprint);
  expect(await places({ allowed: { fingerprints, paths: [] } })).toEqual(['fixtures/c.txt:1']);
  expect(await places({ allowed: { fingerprints, paths: ['fixtures'] } })).toEqual([]);
});

test("what was uncommitted when the run began is not the run's, until it commits it; a binary file is counted", async () => {
  const { repository, look, places } = project();
  repository.write({ 'mine.txt': GITHUB_TOKEN });
  await takeSnapshot(repository.workspace, 'refs/hal/start');
  repository.write({ 'its.txt': OTHER_GITHUB_TOKEN, image: '\0' });
  await takeSnapshot(repository.workspace, 'refs/hal/check');

  const foundAt = 'refs/hal/start';
  expect(
    await look({ commit: repository.git('rev-parse', 'refs/hal/check'), isSnapshot: true, foundAt }),
  ).toMatchObject({
    findings: [{ path: 'its.txt', commit: null }],
    unread: 1,
  });
  repository.commit({});
  expect(await places({ foundAt })).toEqual(['its.txt:1', 'mine.txt:1']);
});

test('a key that is moved out of an allowed path counts', async () => {
  const { repository, places } = project({ 'fixtures/key': GITHUB_TOKEN });
  repository.git('mv', 'fixtures/key', 'config.js');
  repository.commit({});
  expect(await places({ allowed: { fingerprints: [], paths: ['fixtures'] } })).toEqual(['config.js:1']);
});
