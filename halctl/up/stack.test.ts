import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import * as z from 'zod';
import { readTextIfPresent } from '../../platform/files.js';
import { packageFile } from '../../platform/paths.js';
import { identify } from '../../platform/processes.js';
import { pollFor } from '../../platform/waiting.js';
import { StackLog } from './stack-log.js';
import { type StackOptions, withStack } from './stack.js';

const SCRIPT = packageFile('halctl/testing/fake-program.mjs');
const NEVER = new AbortController().signal;

const Entry = z.looseObject({
  step: z.string(),
  pid: z.number().optional(),
  strayPid: z.number().optional(),
});
type Entry = z.infer<typeof Entry>;

let folder: string;
let shown: unknown[];

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'halctl-'));
  shown = [];
});
afterEach(() => rmSync(folder, { recursive: true }));

function stackWith(behaviours: NodeJS.ProcessEnv = {}): StackOptions {
  const show = (line: unknown): void => void shown.push(line);
  return {
    scripts: { supervisor: SCRIPT, agent: SCRIPT },
    env: { PATH: process.env.PATH, JOURNAL: join(folder, 'journal'), ...behaviours },
    projects: [{ name: 'app', directory: '/srv/app' }],
    log: new StackLog(join(folder, 'up.log'), { printStderr: show, warn: show }),
    onLoginChanged: jest.fn(),
    restartPolicy: { firstRestartMs: 1, graceMs: 5000 },
  };
}

function journal(): Entry[] {
  const lines = readTextIfPresent(join(folder, 'journal'))?.split('\n') ?? [];
  return lines.filter(Boolean).map((line) => Entry.parse(JSON.parse(line)));
}

async function nthStart(program: string, count: number): Promise<Entry> {
  const find = (): Entry | undefined =>
    journal().filter(({ step }) => step === `${program} started`)[count - 1];
  return Entry.parse(await pollFor(find, { timeoutMs: 10_000, intervalMs: 5 }));
}

function survivors(): number[] {
  const pids = journal().flatMap(({ pid, strayPid }) => (pid && strayPid ? [pid, strayPid] : []));
  return pids.filter((pid) => identify(pid));
}

test('starts in order, stops in reverse, and leaves nothing behind', async () => {
  await withStack(stackWith(), NEVER, async ({ url, token }) => {
    const args = ['--local', '--supervisor', url, '--project=app=/srv/app'];
    expect(await nthStart('agent', 1)).toMatchObject({ args, token });
  });

  const steps = journal().map(({ step }) => step);
  expect(steps).toEqual(['supervisor started', 'agent started', 'agent stopped', 'supervisor stopped']);
  expect(survivors()).toEqual([]);
  expect(shown).toEqual(['supervisor progress', 'agent progress']);
  expect(readFileSync(join(folder, 'up.log'), 'utf8')).toContain('agent detail');
});

test('a program that cannot start passes on its words and its status, and the rest is stopped', async () => {
  await expect(withStack(stackWith({ AGENT: 'refuse' }), NEVER, async () => {})).rejects.toMatchObject({
    exitStatus: 2,
    body: { message: 'The first problem.\nThe second problem.', hint: 'The fix.' },
  });
  expect(survivors()).toEqual([]);
});

test('a supervisor that dies returns on its port, and the agent gets its new token', async () => {
  const options = stackWith();

  await withStack(options, NEVER, async () => {
    process.kill(z.number().parse((await nthStart('supervisor', 1)).pid), 'SIGKILL');

    const second = await nthStart('supervisor', 2);
    expect(second.args).toEqual(['--local', '--port', '4567']);
    expect(await nthStart('agent', 2)).toMatchObject({ token: `token-${second.pid}` });
  });

  expect(options.onLoginChanged).toHaveBeenCalledTimes(1);
  expect(survivors()).toEqual([]);
});

test('a stop during start-up starts nothing more', async () => {
  const stop = new AbortController();
  const use = jest.fn(async () => {});

  const running = withStack(stackWith({ SUPERVISOR: 'slow' }), stop.signal, use);
  await nthStart('supervisor', 1);
  stop.abort();
  await running;

  expect(use).not.toHaveBeenCalled();
  expect(journal().map(({ step }) => step)).toEqual(['supervisor started', 'supervisor stopped']);
  expect(survivors()).toEqual([]);
});

test('a program that ignores SIGTERM is killed', async () => {
  const options = { ...stackWith({ AGENT: 'stubborn' }), restartPolicy: { firstRestartMs: 1, graceMs: 20 } };
  await withStack(options, NEVER, async () => {});
  expect(survivors()).toEqual([]);
});
