import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import * as z from 'zod';
import { scratchFolders } from '../test/support/scratch.js';
import { endProcesses, identify, isAlive } from './processes.js';
import { type Launch, ServerProcess } from './server-process.js';

const Details = z.object({ port: z.number() });
const SERVE = 'sleep 60 & echo $! > child; echo listening; wait';
const { signal } = new AbortController();

const newFolder = scratchFolders();
let folder: string;

/** Each call stands for a new start of the program that owns the server. */
const owner = () => new ServerProcess(folder, Details);
const child = () => identify(Number(readFileSync(join(folder, 'child'), 'utf8')));

function launch(script: string, port = 1): Launch<z.infer<typeof Details>> {
  return {
    command: '/bin/sh',
    args: ['-c', script],
    env: { PATH: process.env.PATH },
    details: { port },
    isReady: (output) => output.includes('listening'),
  };
}

beforeEach(() => void (folder = newFolder()));
afterEach(() => owner().stop());

test('a later owner takes the server over, and stops it with all that it started', async () => {
  expect(owner().find()).toBeUndefined();
  const server = await owner().start(launch(SERVE, 4096), signal);
  expect(owner().find()).toEqual({ process: server.process, details: { port: 4096 } });
  expect(child()).toBeDefined();

  await owner().stop();
  expect([isAlive(server.process), child(), owner().find()]).toEqual([false, undefined, undefined]);
});

test('a server that has died is noticed, and replaced without its leftovers', async () => {
  const server = await owner().start(launch(SERVE), signal);
  await endProcesses([server.process]);
  await owner().ended(server, signal);
  expect(owner().find()).toBeUndefined();

  await owner().stop();
  expect(child()).toBeUndefined();
  await owner().start(launch(SERVE, 2), signal);
  expect(owner().find()?.details).toEqual({ port: 2 });
});

test('a server whose owner crashed before recording it is still stopped', async () => {
  const server = await owner().start(launch(SERVE), signal);
  rmSync(join(folder, 'process.json'));
  await owner().stop();
  expect(isAlive(server.process)).toBe(false);
});

test('a server whose details another version wrote is stopped, and not taken over', async () => {
  const server = await owner().start(launch(SERVE), signal);
  const newer = new ServerProcess(folder, z.object({ url: z.string() }));

  expect(newer.find()).toBeUndefined();
  await newer.stop();
  expect(isAlive(server.process)).toBe(false);
});

test("a failed start gives the server's last words, not an earlier server's, and leaves nothing", async () => {
  await owner().start(launch(SERVE), signal);
  await owner().stop();

  const failing = launch('sleep 60 & echo $! > child; echo port in use >&2; exit 1');
  await expect(owner().start(failing, signal)).rejects.toThrow('it ended at once: port in use');
  expect([child(), owner().find()]).toEqual([undefined, undefined]);
});

test('a start that is aborted leaves nothing', async () => {
  const stopping = new AbortController();
  const isReady = (output: string) => {
    if (output !== '') stopping.abort();
    return false;
  };

  await expect(owner().start({ ...launch(SERVE), isReady }, stopping.signal)).rejects.toThrow(
    'not get ready',
  );
  expect(child()).toBeUndefined();
});

test('a program that does not exist fails the start', async () => {
  const missing = { ...launch(''), command: join(folder, 'missing') };
  await expect(owner().start(missing, signal)).rejects.toMatchObject({ code: 'ENOENT' });
});

test('a server whose record is empty is stopped, and not taken over', async () => {
  const server = await owner().start(launch(SERVE), signal);
  writeFileSync(join(folder, 'process.json'), '');

  expect(owner().find()).toBeUndefined();
  await owner().stop();
  expect([isAlive(server.process), existsSync(join(folder, 'process.json.damaged'))]).toEqual([false, true]);
});

test('output over the limit moves to a second file', async () => {
  await owner().start(launch(`head -c 9000000 /dev/zero; ${SERVE}`), signal);
  owner().trimOutput();
  const sizeOf = (name: string) => readFileSync(join(folder, name)).length;
  expect([sizeOf('output.log'), sizeOf('output.log.1')]).toEqual([0, 9_000_010]);
});
