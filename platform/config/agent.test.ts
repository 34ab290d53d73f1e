import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { messageOf } from '../../protocol/errors.js';
import { type AgentOverrides, loadAgentConfig } from './agent.js';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'hal-config-')));
const file = join(folder, 'node.json');
const repository = join(folder, '내 앱');
const REQUIRED = { supervisor_url: 'hub:8420', auth_token: 's3cret' };

beforeAll(() => {
  execFileSync('git', ['init', '--quiet', repository]);
  symlinkSync(repository, join(folder, 'link'));
  mkdirSync(join(folder, 'empty'));
  mkdirSync(join(folder, 'plain'));
  writeFileSync(join(folder, 'plain', 'file'), '');
});
afterAll(() => rmSync(folder, { recursive: true }));

function load(values: object, overrides?: AgentOverrides) {
  writeFileSync(file, JSON.stringify({ ...REQUIRED, ...values }, null, 2));
  return loadAgentConfig(file, overrides);
}

function problemsOf(loading: Promise<unknown>): Promise<string[]> {
  return loading.then(
    () => [],
    (error: unknown) => messageOf(error).replaceAll(`${folder}/`, '').split('\n'),
  );
}

test.each([
  ['hub:8420', 'ws://hub:8420'],
  ['http://hub:8420/', 'ws://hub:8420'],
  ['https://hub', 'wss://hub'],
])('the address %s is %s', async (written, address) => {
  expect((await load({ supervisor_url: written })).supervisor_url).toBe(address);
});

test('paths start from the file, directories are real, and names are composed', async () => {
  const name = '앱'.normalize('NFD');
  const projects = [{ name, directory: 'link/' }];

  expect(await load({ name, data_dir: 'data', opencode_bin: './oc', projects })).toMatchObject({
    name: '앱',
    data_dir: join(folder, 'data'),
    opencode_bin: join(folder, 'oc'),
    projects: [{ name: '앱', directory: repository }],
  });
  expect((await load({ opencode_bin: 'oc' })).opencode_bin).toBe('oc');
});

test('flags win, are literal, and start from the current directory', async () => {
  const config = await load(
    { auth_token: '${UNSET}', name: 'kept', projects: [{ name: 'old', directory: 'plain' }] },
    {
      auth_token: 'a${B}',
      name: undefined,
      data_dir: 'data',
      projects: [{ name: 'app', directory: relative('.', repository) }],
    },
  );

  expect(config).toMatchObject({
    auth_token: 'a${B}',
    name: 'kept',
    data_dir: resolve('data'),
    projects: [{ name: 'app', directory: repository }],
  });
});

test("no --project flag leaves the file's projects", async () => {
  const config = await load({ projects: [{ name: 'app', directory: 'link' }] }, { projects: [] });
  expect(config.projects).toHaveLength(1);
});

test.each(['gone/app', 'empty'])('the directory %s is accepted, to be cloned into', async (directory) => {
  const { projects } = await load({ projects: [{ name: 'app', directory }] });
  expect(projects).toEqual([{ name: 'app', directory: join(folder, directory) }]);
});

test.each(['plain', 'plain/file'])('a lenient load leaves %s to its environment check', async (name) => {
  const projects = [{ name: 'app', directory: join(folder, name) }];
  const config = await loadAgentConfig(undefined, { ...REQUIRED, projects }, { lenient: true });
  expect(config.projects).toEqual(projects);
});

test('problems of directories are listed along with those of keys', async () => {
  const projects = [
    { name: 'app', directory: '내 앱' },
    { name: 'app', directory: 'plain/file' },
    { name: 'same', directory: 'link' },
    { name: 'plain', directory: 'plain' },
    { name: 'bare' },
  ];

  expect(await problemsOf(load({ opencode_port: 'any', projects }, { name: ' ' }))).toEqual([
    'node.json:4: opencode_port must be a number.',
    'node.json:11: projects[1].name repeats the name "app". Give each project its own.',
    expect.stringContaining(
      'node.json:12: projects[1].directory cannot be used. There is no directory plain/file.',
    ),
    'node.json:16: projects[2].directory leads to 내 앱, as project "app" does. Keep one.',
    expect.stringContaining(
      'node.json:20: projects[3].directory cannot be used. plain is not a git repository',
    ),
    'node.json:22: projects[4].directory is missing.',
    '--name must not be empty.',
  ]);
});

test('without a file, problems name the flags', async () => {
  const projects = [{ name: 'a/b', directory: join(folder, 'plain/file') }];

  expect(await problemsOf(loadAgentConfig(undefined, { projects }))).toEqual([
    '--supervisor is missing.',
    expect.stringContaining('--token needs a secret.'),
    expect.stringContaining('--project: the name must not be empty, or hold a slash'),
    expect.stringContaining('--project: the directory cannot be used. There is no directory plain/file.'),
  ]);
});
