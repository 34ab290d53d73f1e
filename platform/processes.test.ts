import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { afterEach, expect, test } from '@jest/globals';
import { until } from '../test/support/until.js';
import {
  endProcessesByEnv,
  endProcesses,
  findProcessesByEnv,
  identify,
  isAlive,
  type ProcessIdentity,
} from './processes.js';

const MARK = 'HAL_TEST_MARK';
const started: ProcessIdentity[] = [];

/** Runs a marked script in a session of its own, and gives the process whose pid it prints. */
async function start(script: string, mark: string = randomUUID()) {
  const env = { PATH: process.env.PATH, [MARK]: mark };
  const shell = spawn('/bin/sh', ['-c', script], {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const pid = Number(await once(shell.stdout, 'data'));
  shell.stdout.destroy();
  const printed = identify(pid);
  if (!printed) throw new Error(`Process ${pid} has ended already.`);
  started.push(printed);
  return { shell, printed, mark };
}

afterEach(() => endProcesses(started.splice(0), 0));

test('a process that was set loose is found and ended, and one with a similar mark is not', async () => {
  const { shell, printed, mark } = await start('nohup sleep 60 >/dev/null & echo $!');
  const bystander = await start('echo $$; exec sleep 60', `${mark}-2`);
  await until('its parent to end', () => shell.exitCode !== null);
  await until('it to be found', () => findProcessesByEnv(MARK, [mark]).length > 0);

  expect(findProcessesByEnv(MARK, ['another', mark])).toEqual([printed]);
  expect(findProcessesByEnv(MARK, [])).toEqual([]);

  await endProcessesByEnv(MARK, [mark]);
  expect([isAlive(printed), isAlive(bystander.printed)]).toEqual([false, true]);
});

test('a descendant that has dropped its environment is ended too', async () => {
  const { printed, mark } = await start(`env -i /bin/sh -c 'sleep 60 & echo $!; wait' & wait`);
  await endProcessesByEnv(MARK, [mark]);
  expect(isAlive(printed)).toBe(false);
});

test.each([
  ['echo $$; exec sleep 60', 3000, 'SIGTERM'],
  ['trap "" TERM; echo $$; exec sleep 60', 30, 'SIGKILL'],
])('`%s` with %d ms of grace ends by %s', async (script, graceMs, signal) => {
  const { shell, printed } = await start(script);
  const exit = once(shell, 'exit');
  await endProcesses([printed], graceMs);
  expect(await exit).toEqual([null, signal]);
});

test('a process that has only the same pid is left alone', async () => {
  const { printed } = await start('echo $$; exec sleep 60');
  const earlier = { pid: printed.pid, startedAt: 'before the reboot' };
  await endProcesses([earlier], 0);
  expect([isAlive(earlier), isAlive(printed)]).toEqual([false, true]);
});

test('a process that nobody reaps counts as ended', async () => {
  const { shell, printed } = await start('sleep 60 & echo $!; exec sleep 60');
  await endProcesses([printed]);
  const found = identify(printed.pid);
  shell.kill();
  expect(found).toBeUndefined();
});
