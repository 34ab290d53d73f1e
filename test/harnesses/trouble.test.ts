import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { awaitFile, byCall, byPrompt, REPORT_DONE, shell } from '../support/model.js';
import { TestNode } from '../support/nodes.js';
import { QUICK, Stack } from '../support/stack.js';

const MOODY = [process.execPath, packageFile('test/fixtures/harnesses/agent.mjs')];

let stack: Stack;
let harnesses: Record<string, object>;

beforeAll(async () => {
  const auto_intervention = {
    ...QUICK,
    resume_on_idle: { enabled: false },
    retry_on_error: { backoff_sec: 0.5, max_retries: 20 },
  };
  stack = await Stack.prepare({
    projects: { app: {}, moody: { harness: 'moody' }, left: {}, wakes: {}, placed: {} },
    config: { auto_intervention },
  });
  const { machine } = stack;
  const env = { BROKEN: machine.path('broken'), PROMPTS: machine.path('prompts') };
  harnesses = {
    moody: { acp: MOODY, env },
    unmarked: { acp: ['env', '-i', `PROMPTS=${env.PROMPTS}`, ...MOODY, 'unmarked'] },
    absent: { acp: ['no-such-agent', '--acp'] },
    quits: { acp: ['sh', '-c', 'echo No licence. >&2; exit 3'] },
    garbage: { acp: ['yes', 'Hello'] },
    future: { acp: MOODY, env: { ...env, SPEAKS: '9' } },
    third: { opencode: machine.write('opencode-3', '#!/bin/sh\necho 3.0.1\n', 0o755) },
    gone: { opencode: './no-such-opencode' },
  };
  await Promise.all([stack.startSupervisor(), stack.startAgent({ agent: { harnesses } })]);
});
afterAll(() => stack.destroy());

async function problemOf(harness: string) {
  return (await stack.api.nodes())[0]?.harnesses.find(({ name }) => name === harness)?.problem;
}

test.each([
  ['absent', /absent cannot start: no-such-agent is not there\. Check `harnesses\.absent`/],
  ['quits', /quits has ended with status 3: No licence\./],
  ['garbage', /garbage prints what is not ACP\. Its output begins: Hello/],
  ['future', /future speaks version 9 of ACP, and Hal version 1/],
  ['third', /opencode-3 is version 3\.0\.1, and Hal knows/],
  ['gone', /no-such-opencode is not there/],
])('the harness %s is unavailable, and a start says why', async (harness, reason) => {
  expect(await stack.api.until('its problem', () => problemOf(harness))).toMatch(reason);
  expect(await stack.api.call('POST', '/runs', { project: 'app', goal: 'Work.', harness })).toMatchObject({
    status: 409,
    body: { error: { code: 'harness_unavailable', message: expect.stringMatching(reason) } },
  });
});

test('an agent that breaks in mid-turn becomes unavailable, other runs go on, and so does its own once it is mended', async () => {
  const { machine, api } = stack;
  machine.teach('app', byCall(shell(awaitFile('go')), REPORT_DONE));
  const [other, { id }] = [await api.start('app'), await api.start('moody', { goal: 'Paint the shed.' })];
  await api.logged(id, 'session.idle');
  expect((await api.run(id)).approximateUsd).toBeGreaterThan(0);

  await api.steer('inject', id, { message: 'Break.' });
  expect((await api.logged(id, 'session.error')).data).toMatchObject({
    cause: 'harness_crash',
    message: expect.stringContaining('not ACP'),
  });
  await api.until('its problem', () => problemOf('moody'));
  await api.until('the other session', async () => (await api.run(other.id)).sessionId);
  expect(
    (await api.call('POST', `/sessions/${other.id}/restart`, { harness: 'moody' })).body.error.code,
  ).toBe('harness_unavailable');
  machine.repository('app').write({ go: '' });
  expect(await api.reaches(other.id, 'done')).toMatchObject({ sessionIds: { length: 1 } });

  rmSync(machine.path('broken'));
  await api.reaches(id, 'done');
  // It could not load the conversation, so the new one is told what the old one knew.
  expect(readFileSync(machine.path('prompts'), 'utf8').trim().split('\n').at(-1)).toMatch(
    /Paint the shed.*Break.*cut off/,
  );
  await api.until('it to be available', async () => (await problemOf('moody')) === null);
});

test('a slash stays text, a late cost counts, and a pause ends work that the agent began by itself and will not cancel', async () => {
  const { machine, api } = stack;
  const { id } = await api.start('wakes', { harness: 'unmarked' });
  await api.logged(id, 'session.idle');
  await api.steer('inject', id, { message: '/bill' });
  await api.until('the cost', async () => (await api.run(id)).costUsd === 3);
  expect(readFileSync(machine.path('prompts'), 'utf8')).toContain('"A message for you:\\n\\n/bill"');

  await api.steer('inject', id, { message: 'Wake later.' });
  await api.until('its own turn', async () =>
    JSON.stringify(await api.call('GET', `/sessions/${id}/transcript`)).includes('More.'),
  );
  await api.steer('pause', id);
  await api.until('its turn to end', async () =>
    JSON.stringify(await api.events({ run: id, type: 'session.idle' })).includes('"hal"'),
  );
  expect(spawnSync('pgrep', ['-f', `${MOODY[1]} unmarked`], { encoding: 'utf8' }).stdout).toBe('');
  await api.steer('kill', id);
});

test('a run whose harness has left the config can be handed to another', async () => {
  const { machine, api } = stack;
  machine.teach('left', byPrompt([REPORT_DONE]));
  const { id } = await api.start('left', { harness: 'moody' });
  await api.logged(id, 'session.idle');

  await stack.agent.stop('SIGKILL');
  await stack.startAgent({ agent: {} });
  await api.steer('restart', id, { harness: 'opencode' });
  expect(await api.reaches(id, 'done')).toMatchObject({ harness: 'opencode', sessionIds: { length: 2 } });
  expect(machine.processes(/agent\.mjs/)).toEqual([]);
});

test('a run is placed on a node that has its harness, and refused if none has', async () => {
  const { api } = stack;
  const start = (settings: object) =>
    api.call('POST', '/runs', { project: 'placed', goal: 'Work.', ...settings });
  expect((await start({ harness: 'opencod' })).body.error).toMatchObject({
    code: 'unknown_harness',
    hint: 'Did you mean "opencode"?',
  });

  await new TestNode(stack, 'other', ['placed'], { harnesses: { moody: harnesses.moody } }).start();
  expect((await start({ harness: 'moody', node: 'node-1' })).body.error.message).toBe(
    'There is no harness "moody" on node node-1.',
  );
  const { body: run } = await start({ harness: 'moody' });
  expect(run.node).toBe('other');

  await api.logged(run.id, 'session.idle');
  expect((await api.call('POST', `/sessions/${run.id}/restart`, { node: 'node-1' })).body.error.code).toBe(
    'unknown_harness',
  );
  expect((await stack.halctl('nodes').finished()).stdout).toMatch(/other .*opencode.*, moody 7\.0\.0/);
});
