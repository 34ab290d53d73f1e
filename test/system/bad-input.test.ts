import { rmSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import Database from 'better-sqlite3';
import { testPort } from '../support/ports.js';
import { CATALOGUE, pathsOf } from '../../protocol/commands/index.js';
import type { Program } from '../support/program.js';
import { Stack, TOKEN } from '../support/stack.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({ projects: { app: {}, raced: {}, repeated: {}, vanishing: {} } });
});
afterAll(() => stack.destroy());

async function expectRefusal(program: Program, expectedStatus: number, message: RegExp) {
  const { status, stderr } = await program.finished();
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(status).toBe(expectedStatus);
}

test('halctl says what is wrong and how to mend it', async () => {
  await expectRefusal(stack.halctl('status', '--token', 'wrong'), 1, /token is wrong[^]*auth_token/);
  await expectRefusal(
    stack.halctl('start', 'apq', 'Go.'),
    1,
    /no node has a project "apq"[^]*Did you mean "app"/i,
  );
  await expectRefusal(stack.halctl('kill', 'app'), 1, /app has no run yet/);
  await expectRefusal(stack.halctl('inject', 'app'), 2, /message/);
  await expectRefusal(stack.halctl('status', '--url', `127.0.0.1:${await testPort()}`), 3, /127\.0\.0\.1/);
});

test.each([
  ['POST', '/runs', '{"project":', 400, 'bad_request'],
  ['POST', '/runs', '[]', 400, 'bad_request'],
  ['POST', '/runs', { project: 'app', goal: ' ' }, 400, 'bad_request'],
  ['POST', '/runs', { project: 'app', goal: 'Go.', worktree: true, queue: true }, 400, 'bad_request'],
  ['POST', '/runs', { project: 'app', goal: 'Go.', node: 'node-2' }, 404, 'unknown_node'],
  ['POST', '/runs', { project: 'app', goal: 'x'.repeat(2 ** 20) }, 413, 'too_large'],
  ['GET', '/runs?limit=1001', undefined, 400, 'bad_request'],
  ['GET', '/runs?after=x', undefined, 400, 'bad_request'],
  ['GET', '/runs/none', undefined, 404, 'unknown_target'],
  ['GET', '/events/stream?project=none', undefined, 404, 'unknown_project'],
  ['GET', '/nothing', undefined, 404, 'unknown_route'],
])('%s %s (case %#) is refused with a code and a hint', async (method, path, body, status, code) => {
  const error = { code, message: expect.any(String), hint: expect.stringMatching(/\w/) };
  expect(await stack.api.call(method, path, body)).toEqual({ status, body: { error } });
});

test('every route but /healthz needs the token, and OpenAPI lists them all', async () => {
  const { api } = stack;
  const { paths } = (await api.call('GET', '/openapi.json')).body;
  for (const { method, path } of CATALOGUE.flatMap(({ route }) =>
    pathsOf(route).map((each) => ({ ...route, path: each })),
  )) {
    expect(paths[`/api/v1${path}`]).toHaveProperty(method.toLowerCase());
    expect(
      (await api.call(method, path.replace(/\{\w+\}/, 'x'), undefined, { authorization: '' })).status,
    ).toBe(401);
  }
  expect((await fetch(`${api.url}/healthz`)).status).toBe(200);
});

test('of two starts at once on one project, one is admitted', async () => {
  const answers = await Promise.all(
    [1, 2].map(() => stack.api.call('POST', '/runs', { project: 'raced', goal: 'Go.' })),
  );
  const [admitted, refused] = answers.toSorted((a, b) => a.status - b.status);

  expect([admitted?.status, refused?.status]).toEqual([202, 409]);
  expect(refused?.body.error).toMatchObject({
    code: 'project_busy',
    message: expect.stringContaining(admitted?.body.id),
  });
});

test('a POST that is repeated with its Idempotency-Key acts once', async () => {
  const post = (goal: string) =>
    stack.api.call('POST', '/runs', { project: 'repeated', goal }, { 'idempotency-key': 'k' });
  const [first, second] = await Promise.all([post('Go.'), post('Go.')]);

  expect(second).toEqual({ status: 202, body: first.body });
  expect((await post('Stop.')).body.error.code).toBe('idempotency_mismatch');
});

test('a directory that has vanished since the agent started is named at the start of a run', async () => {
  rmSync(stack.machine.repository('vanishing').directory, { recursive: true });
  await expectRefusal(stack.halctl('start', 'vanishing', 'Go.'), 1, /There is no directory .*vanishing/);
});

test('an agent refuses a wrong token, a bad directory, a used or newer data folder, and a taken port', async () => {
  const { machine, api } = stack;
  const agent = (token: string, ...args: string[]) =>
    machine.launch('hal-agent', ['--supervisor', api.url, '--token', token, ...args]);
  const elsewhere = ['--data-dir', machine.path('second-agent')];

  await expectRefusal(agent('wrong', ...elsewhere), 1, /refused the token/);
  await expectRefusal(agent(TOKEN, '--project', `home=${machine.path('home')}`), 2, /not a git repository/);
  await expectRefusal(agent(TOKEN), 1, /Another hal-agent \(process \d+\) is using/);

  const config = { supervisor_url: api.url, auth_token: TOKEN, opencode_port: stack.ports.http };
  await expectRefusal(
    machine.launch('hal-agent', ['--config', machine.writeJson('taken.json', config), ...elsewhere]),
    1,
    /in use[^]*opencode_port/,
  );

  writeFileSync(machine.path('second-agent', 'node.json'), '{"format":999,"nodeId":"n"}');
  await expectRefusal(agent(TOKEN, ...elsewhere), 1, /newer version/);
  expect(await api.nodes()).toMatchObject([
    { name: 'node-1', status: 'online', resources: { ramUsedMb: expect.any(Number) } },
  ]);
});

test('a supervisor refuses a used or newer data folder, a taken port, and a config with mistakes', async () => {
  const { machine, ports } = stack;
  const supervisor = (changes: object) =>
    machine.launch('hal-supervisor', ['--config', stack.supervisorConfig(changes)]);
  const elsewhere = { data_dir: 'second-supervisor' };
  const temporal = { port: await testPort(), ui_port: await testPort() };
  const before = machine.processes(/start-dev/);

  await expectRefusal(supervisor({}), 1, /Another hal-supervisor \(process \d+\) is using/);
  await expectRefusal(
    supervisor({ config: elsewhere }),
    1,
    new RegExp(`Port ${ports.temporal} is in use[^]*temporal.port`),
  );
  await expectRefusal(
    supervisor({ config: elsewhere, temporal }),
    1,
    new RegExp(`Port ${ports.http} is in use[^]*server.port`),
  );
  await expectRefusal(
    supervisor({ projects: { app: { harness: 'A B' } }, config: { retention_day: 1 } }),
    2,
    /harness must be lower-case[^]*retention_days/,
  );

  const database = new Database(machine.path('second-supervisor', 'hal.db'));
  database.exec("UPDATE migrations SET version = version + 1 WHERE capability = 'runs'").close();
  await expectRefusal(supervisor({ config: elsewhere, temporal }), 1, /newer version/);
  expect(machine.processes(/start-dev/)).toEqual(before);
});
