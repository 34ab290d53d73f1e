import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { byPrompt, bySession, REPORT_DONE, setStatus, shell } from '../support/model.js';
import { Stack, TOKEN } from '../support/stack.js';

let stack: Stack;

beforeAll(async () => {
  const asking = { permissions: [{ tool: 'bash', pattern: 'touch *', action: 'ask' }] };
  stack = await Stack.prepare({ projects: { empty: {}, one: asking, two: asking } });
  stack.machine.repository('empty', null);
  await stack.startAll();
});
afterAll(() => stack.destroy());

test('a repository with no commit is handed over, and an empty or huge message is refused', async () => {
  const { machine, api } = stack;
  machine.teach(
    'empty',
    bySession(byPrompt([shell(`touch made; ${setStatus('blocked: tired')}`)], []), byPrompt([REPORT_DONE])),
  );
  const { id } = await api.start('empty');
  await api.reaches(id, 'waiting', 'blocked');

  const refusalOf = async (message: string) =>
    (await api.call('POST', `/sessions/${id}/inject`, { message })).body.error.message;
  expect(await refusalOf(' ')).toContain('must not be empty');
  expect(await refusalOf('x'.repeat(100_001))).toContain('at most 100000');

  await api.steer('restart', id);
  expect(await api.reaches(id, 'done')).toMatchObject({ baseCommit: null, sessionIds: { length: 2 } });
  expect(
    machine.repository('empty').git('ls-tree', '--name-only', `refs/hal/runs/${id}/handover-1`),
  ).toContain('made');
});

test('approve takes several ids at once', async () => {
  const { machine, api } = stack;
  for (const project of ['one', 'two']) machine.teach(project, byPrompt([shell('touch a'), REPORT_DONE]));
  const runs = [await api.start('one'), await api.start('two')];
  const asked = await Promise.all(runs.map(({ id }) => api.logged(id, 'approval.requested')));

  const ids = asked.map(({ data }) => String(data.approvalId));
  expect((await stack.halctl('approve', ...ids).finished()).status).toBe(0);
  for (const { id } of runs) await api.reaches(id, 'done');
});

test('after login, halctl needs no address or token to list nodes and runs', async () => {
  const halctl = (...args: string[]) => stack.machine.launch('halctl', args).finished();
  expect((await halctl('nodes')).status).toBe(3);
  expect((await halctl('login', stack.api.url, '--token', TOKEN)).status).toBe(0);

  expect((await halctl('nodes')).stdout).toMatch(/node-1 +online +\d+% +[\d.]+ GB +\d+ GB/);
  expect((await halctl('runs', 'empty')).stdout).toMatch(/empty +done/);
});

test('config check reads a file as people write it, and names what is wrong', async () => {
  const { machine } = stack;
  const check = (text: string) => {
    writeFileSync(machine.path('written.json'), `\ufeff${text}`, 'utf16le');
    return machine.launch('halctl', ['config', 'check', 'written.json'], { PORT: '8420' }).finished();
  };
  expect(
    (await check('// Mine\r\n{ "server": { "auth_token": "secret", "port": "${PORT}", }, }')).status,
  ).toBe(0);

  const { status, stderr } = await check(
    '{ "server": { "auth_token": "...", "port": "${UNSET}" },\n"data_dir": "a",\n"data_dir": "b" }',
  );
  expect(status).toBe(1);
  for (const problem of [/placeholder/, /UNSET/, /data_dir/]) expect(stderr).toMatch(problem);
});

test('an agent prefers a supported opencode on PATH, and is degraded on a nearly full disk', async () => {
  const { machine, api } = stack;
  mkdirSync(machine.path('bin'));
  writeFileSync(
    machine.path('bin/opencode'),
    '#!/bin/sh\n[ "$1" = --version ] && echo 1.19.0 || echo "the one on PATH"\n',
  );
  chmodSync(machine.path('bin/opencode'), 0o755);

  const flags = [
    '--supervisor',
    api.url.replace('http://', ''),
    '--token',
    TOKEN,
    '--name',
    'full',
    '--data-dir',
    'full',
  ];
  machine.launch('hal-agent', flags, {
    PATH: `${machine.path('bin')}:${process.env.PATH}`,
    NODE_OPTIONS: `--import "${packageFile('test/fixtures/nearly-full-disk.mjs')}"`,
  });

  const node = await api.until('its problems', async () =>
    (await api.nodes()).find(({ detail }) => detail?.includes('the one on PATH')),
  );
  expect(node).toMatchObject({
    name: 'full',
    status: 'degraded',
    detail: expect.stringContaining('less than 500 MB free'),
  });
});
