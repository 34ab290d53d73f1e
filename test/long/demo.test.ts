import { execFileSync, spawnSync } from 'node:child_process';
import { lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { findProcessesByEnv } from '../../platform/processes.js';
import { PINNED_VERSION } from '../../supervisor/core/temporal/cli-install.js';
import { Machine } from '../support/machine.js';
import type { Program } from '../support/program.js';
import { until } from '../support/until.js';

const SECRET = 'a-key-of-the-user';

let machine: Machine;

beforeEach(async () => {
  machine = await Machine.create();
  mkdirSync(machine.path('tmp'));
});
afterEach(() => machine.destroy());

function launchDemo(args: string[] = [], env: NodeJS.ProcessEnv = {}) {
  return machine.launch('halctl', ['up', '--demo', ...args], { TMPDIR: machine.path('tmp'), ...env });
}

/** The demo passes on no variable of ours, so its processes are known by the HAL_HOME that it gives them. */
async function watchProcesses(demo: Program) {
  const [, folder = ''] = await demo.says(/Starting them in (.+), which/);
  return () => findProcessesByEnv('HAL_HOME', [join(folder, 'hal')]);
}

function userFiles() {
  const paths = ['home', 'hal'].flatMap((folder) =>
    ['', ...readdirSync(machine.path(folder), { recursive: true, encoding: 'utf8' })].map((name) =>
      machine.path(folder, name),
    ),
  );
  return paths.map((path) => [path, lstatSync(path).mtimeMs]);
}

function leftovers() {
  return [...machine.processes(), ...readdirSync(machine.path('tmp'))];
}

test("the tour takes the graph over two nodes, through a stall, a handover, a repair and an approval, and neither uses nor changes the user's state", async () => {
  const cache = machine.path('hal', 'cache', `temporal-${PINNED_VERSION}`);
  mkdirSync(cache, { recursive: true });
  symlinkSync(machine.env.TEMPORAL_CLI ?? '', join(cache, 'temporal'));
  machine.writeJson('hal/login.json', { url: 'http://127.0.0.1:8420', token: SECRET });
  writeFileSync(machine.path('home', '.gitconfig'), 'git fails if it reads this');
  const before = userFiles();

  const demo = launchDemo(['--once'], { TEMPORAL_CLI: undefined, ANTHROPIC_API_KEY: SECRET });
  const processes = await watchProcesses(demo);
  await demo.says(/A session fills its context/);
  const environments = processes().map(({ pid }) => environmentOf(pid));
  const { status, stdout, stderr } = await demo.finished();

  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout).toContain('The model is scripted');
  expect(stdout).toMatch(/work unfinished[^]*Hal resumes it[^]*verify passed/);
  expect(stdout).toMatch(
    /compaction 2[^]*begins a handover[^]*stops the session[^]*refs\/hal\/[^]*starts a new session/,
  );
  expect(stdout).toMatch(
    /isLeapYear\(1900\) fails[^]*where the run began[^]*fails there too[^]*verify failed[^]*to repair from[^]*verify passed/,
  );
  expect(stdout).toMatch(
    /notes-lint: not found.*approve:\n +printf .* && chmod \+x \S+\/tools\/notes-lint\n/,
  );
  expect(stdout).toMatch(
    /is queued[^]*in the admin's place[^]*runs that very command[^]*starts by itself[^]*`notes-lint NOTES.md`[^]*verify passed/,
  );
  expect(stdout.match(/done, verified at commit \w+, for \$[\d.]+\n\s+Temporal UI: http/g)).toHaveLength(6);
  expect(stdout).toMatch(/starts it, once[^]*(git fetch \S+\/remotes\/[^]*){4}verify passed/);
  expect(new Set(stdout.match(/on the node \S+/g)).size).toBe(2);

  expect(environments.join()).toContain('OPENCODE_SERVER_PASSWORD');
  expect(environments.join()).not.toContain(SECRET);
  expect(userFiles()).toEqual(before);
  expect([...processes(), ...leftovers()]).toEqual([]);
});

function environmentOf(pid: number) {
  return spawnSync('ps', ['eww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' }).stdout;
}

test("beside the user's own up, the demo stays for the commands that it prints, until Ctrl-C", async () => {
  const own = machine.launch('halctl', ['up']);
  await own.says(/up --demo$/m);
  const login = readFileSync(machine.path('hal', 'login.json'), 'utf8');

  const demo = launchDemo();
  const processes = await watchProcesses(demo);
  const [command = ''] = await demo.says(/HAL_HOME=.* runs$/m);
  const runs = execFileSync('sh', ['-c', command], { cwd: '/', env: machine.env, encoding: 'utf8' });
  expect(runs).toMatch(/ai-os-rom.*done/);

  demo.pressControlC();
  expect(await demo.exited).toBe(0);
  expect(readFileSync(machine.path('hal', 'login.json'), 'utf8')).toBe(login);
  expect(await machine.launch('halctl', ['runs']).finished()).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('No runs yet'),
  });
  await own.stop();
  expect([...processes(), ...leftovers()]).toEqual([]);
});

test.each([
  ['SIGINT', 1],
  ['SIGKILL', null],
] as const)('%s during the start leaves nothing behind, and is no success', async (signal, status) => {
  const demo = launchDemo(['--once']);
  const processes = await watchProcesses(demo);
  await until('the supervisor to start', () => processes().length >= 3);

  demo.signal(signal);
  expect(await demo.exited).toBe(status);
  await until('the demo to end', () => leftovers().length === 0);
  expect(processes()).toEqual([]);
});

test('a stack that cannot start is explained, and its folder is removed', async () => {
  const { status, stderr } = await launchDemo([], { TEMPORAL_CLI: machine.path('missing') }).finished();
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining('TEMPORAL_CLI names') });
  expect(leftovers()).toEqual([]);
});

test.each(['--once', '--demo .', '--demo --config file.json', '--demo --port 8421'])(
  'up %s is wrong usage',
  async (args) => {
    expect((await machine.launch('halctl', ['up', ...args.split(' ')]).finished()).status).toBe(2);
  },
);
