import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Api } from '../support/api.js';
import { Machine } from '../support/machine.js';
import { awaitFile, byPrompt, REPORT_DONE, shell } from '../support/model.js';
import type { Program } from '../support/program.js';
import { until } from '../support/until.js';

const PROJECT = '내 프로젝트';

let machine: Machine;

beforeAll(async () => {
  machine = await Machine.create();
});
afterAll(() => machine.destroy());

async function up(...args: string[]) {
  const program = machine.launch('halctl', ['up', ...args]);
  const [nextCommand = ''] = await program.says(/\S*HAL_HOME=.* status$/m);
  const login = JSON.parse(readFileSync(machine.path('hal', 'login.json'), 'utf8'));
  return { program, nextCommand, api: new Api(login.url, login.token, () => machine.logs()) };
}

async function pressControlC(program: Program) {
  const before = machine.processes();
  program.pressControlC();
  expect(await program.exited).toBe(0);
  expect(before.length).toBeGreaterThanOrEqual(6);
  expect(machine.processes()).toEqual([]);
}

test('Ctrl-C leaves no process behind, in a turn or in a verify, and the next up carries on with the run', async () => {
  // No commit, a name with a space and Hangul, reached through a symlink, written with ~ and a trailing slash.
  const repository = machine.repository(PROJECT, null);
  symlinkSync(machine.path('projects'), machine.path('home', 'link'));
  machine.teach(
    PROJECT,
    byPrompt([shell('echo $$ > .context/turn; exec sleep 600')], [shell('touch made'), REPORT_DONE]),
  );

  const first = await up(`~/link/${PROJECT}/`);
  const verify = `echo $$ > .context/verify; ${awaitFile('.context/pass')}`;
  const started = await machine
    .launch('halctl', ['start', PROJECT, 'Work.', '--verify', verify, '--json'])
    .finished();
  const { id } = JSON.parse(started.stdout);
  await until('the command', () => repository.pidIn('.context/turn'));
  expect(
    execFileSync('sh', ['-c', first.nextCommand], { cwd: '/', env: { PATH: process.env.PATH } }).toString(),
  ).toContain(id);

  const second = await machine.launch('halctl', ['up']).finished();
  expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining('Another hal-supervisor') });
  await pressControlC(first.program);

  const { program } = await up();
  await until(
    'the verify',
    () => repository.pidIn('.context/verify'),
    () => machine.logs(),
  );
  await pressControlC(program);

  repository.write({ '.context/pass': '' });
  const { api } = await up();
  const run = await api.reaches(id, 'done');
  expect(run).toMatchObject({ verified: true, baseCommit: null, sessionIds: { length: 1 } });
  expect(repository.git('ls-tree', '--name-only', run.commit ?? '')).toContain('made');
  expect((await api.status(PROJECT)).sessions).toMatchObject([{ project: PROJECT }]);
});

test.each([
  ['missing', /There is no directory/],
  ['plain', /is not a git repository[^]*git init/],
])('up refuses the %s directory before it starts anything', async (name, message) => {
  mkdirSync(machine.path('plain'), { recursive: true });
  const { status, stderr } = await machine.launch('halctl', ['up', name]).finished();
  expect(status).not.toBe(0);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});
