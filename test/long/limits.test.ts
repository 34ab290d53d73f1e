import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Api } from '../support/api.js';
import { FakeNode } from '../support/fake-node.js';
import { byPrompt, REPORT_DONE, shell, awaitFile } from '../support/model.js';
import { Stack, TOKEN } from '../support/stack.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({
    projects: { app: {}, braked: {} },
    server: { trusted_proxies: ['127.0.0.1'], heartbeat_interval_sec: 1, heartbeat_timeout_count: 30 },
  });
});
afterAll(() => stack.destroy());

const nested = (levels: number) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;
const from = (address: string) => ({ 'x-forwarded-for': address });
const ready = async () => (await fetch(`${stack.api.url}/readyz`)).json();

async function opened() {
  const socket = connect(stack.ports.http, '127.0.0.1');
  await once(socket, 'connect');
  return { socket, answer: text(socket).catch(String) };
}

test('a body or a frame that is too large or too deep is refused with the limit', async () => {
  const { api } = stack;
  const refusalOf = async (method: string, path: string, body: string) => {
    const { status, body: answer } = await api.call(method, path, body);
    return `${status} ${answer.error.message}`;
  };
  expect(await refusalOf('POST', '/events', `"${'x'.repeat(1_100_000)}"`)).toBe(
    '413 The body is larger than 1 MiB.',
  );
  expect(await refusalOf('POST', '/events', nested(100_000))).toBe(
    '400 The body is nested more than 64 levels deep.',
  );
  expect(await refusalOf('PUT', '/env/manifest', nested(100_000))).toMatch(/^400 .*more than 64 levels/);
  expect(
    await refusalOf('POST', '/events', JSON.stringify({ type: 'custom.a', data: nested(50_000) })),
  ).toMatch(/^400 .*32 levels/);
  expect(
    (await api.call('GET', '/status', undefined, { padding: 'x'.repeat(20_000) })).body.error.message,
  ).toContain('16 KiB');

  const node = (await FakeNode.connect(api)).hello('deep');
  node.socket.send(
    `{"type":"events","stream":"s","items":[{"seq":1,"at":"","type":"custom.a","data":${nested(100_000)}}]}`,
  );
  expect(JSON.stringify(await node.receives('error'))).toContain('more than 64 levels');
  expect(await node.closed).toBe(1008);
});

test('an address that keeps sending wrong tokens has to wait, on every way in, and locks out nobody else', async () => {
  const { api } = stack;
  const wrong = new Api(api.url, 'wrong');
  const statuses: number[] = [];
  for (let attempt = 0; attempt < 12; attempt++)
    statuses.push((await wrong.call('GET', '/status', undefined, from('203.0.113.7'))).status);
  expect(statuses).toEqual([...Array(10).fill(401), 429, 429]);

  for (const path of ['/api/v1/sign-in', '/install-agent/token']) {
    const response = await fetch(api.url + path, {
      method: 'POST',
      headers: { authorization: 'Bearer wrong', ...from('203.0.113.7') },
    });
    expect([response.status, Number(response.headers.get('retry-after')) > 0]).toEqual([429, true]);
  }
  const { socket, answer } = await opened();
  socket.write(
    'GET / HTTP/1.1\r\nHost: hub\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nAuthorization: Bearer wrong\r\nX-Forwarded-For: 203.0.113.7\r\n\r\n',
  );
  expect(await answer).toMatch(/^HTTP\/1.1 429[^]*too many wrong tokens/);

  expect((await wrong.call('GET', '/status', undefined, from('203.0.113.8'))).status).toBe(401);
  expect((await api.call('POST', '/fleet/release', {}, from('203.0.113.7'))).status).toBe(202);
  expect((await api.call('GET', '/audit?limit=1')).body.items).toMatchObject([
    { command: 'release', address: '203.0.113.7' },
  ]);
});

test('sockets that show no token are closed, the oldest first and the rest in time, while the API goes on', async () => {
  const idle = [];
  for (let count = 0; count < 520; count++) idle.push(await opened());
  expect(await idle[0]?.answer).toMatch(/^HTTP\/1.1 429[^]*More than 500 connections/);

  expect((await stack.api.nodes()).find(({ name }) => name === 'node-1')?.status).toBe('online');
  expect(await idle.at(-1)?.answer).toMatch(/^HTTP\/1.1 408[^]*10 seconds/);
  expect(stack.agent.stderr.match(/Connected to/g)).toHaveLength(1);
});

test('on a full disk the hub acknowledges nothing and says so, a brake still acts, and nothing is lost', async () => {
  const { api, machine } = stack;
  const limitFiles = (bytes: string) =>
    execFileSync('prlimit', [`--pid=${stack.supervisor.pid}`, `--fsize=${bytes}:`]);
  machine.teach('app', byPrompt([shell(awaitFile(machine.path('go'))), REPORT_DONE]));
  machine.teach('braked', byPrompt([shell(`touch began; ${awaitFile('never')}`)]));
  const [run, braked] = [await api.start('app'), await api.start('braked')];
  await api.until(
    'both tools',
    () => machine.calls('app').length > 0 && machine.repository('braked').has('began'),
  );
  expect(await ready()).toEqual({ status: 'ready', failing: [] });

  limitFiles('0');
  machine.write('go', '');
  await api.until('the alert', async () =>
    (await api.status()).alerts.some(({ cause }) => cause === 'storage'),
  );
  expect(await ready()).toEqual({ status: 'not_ready', failing: ['storage'] });
  await stack.agent.says(/acknowledges no events/);

  const late = (await FakeNode.connect(api)).hello('late');
  late.send({ type: 'events', stream: 's', items: [{ seq: 1, at: '', type: 'custom.late' }] });
  await late.receives('welcome');

  expect((await api.call('POST', `/sessions/${braked.id}/pause`)).body.error).toMatchObject({
    code: 'storage_failed',
    message: expect.stringContaining('told to pause'),
  });
  await api.until('the tool to end', () => machine.processes(/until \[ -e 'never'/).length === 0);
  await api.until('the other turn to end', () => machine.calls('app').length === 3);
  expect(late.frames.filter(({ type }) => type === 'ack')).toEqual([]);

  limitFiles('unlimited');
  expect(await late.closed).toBe(1013);
  await api.reaches(run.id, 'done');
  expect(await api.events({ run: run.id, type: 'session.usage' })).toHaveLength(3);
  expect(await api.events({ type: 'node.events_missing' })).toEqual([]);
  expect(JSON.stringify(await api.events({ type: 'alert.raised' }))).toContain(
    'could not write its database from',
  );
  await api.steer('kill', braked.id);
});

test('with a weak server token the right one has to wait too, and an untrusted caller cannot name another address', async () => {
  await stack.agent.stop();
  await stack.supervisor.stop();
  await stack.startSupervisor({ server: { auth_token: 'weak', requests_per_second: 3 } });
  const [right, wrong] = [new Api(stack.api.url, 'weak'), new Api(stack.api.url, TOKEN)];
  const issued = new Api(
    stack.api.url,
    (await right.call('POST', '/tokens', { name: 'kim', access: 'operator' })).body.token,
  );

  for (let attempt = 0; attempt < 10; attempt++)
    await wrong.call('GET', '/status', undefined, from(`203.0.113.${attempt}`));
  expect((await right.call('GET', '/status')).status).toBe(429);

  const answers = await Promise.all(Array.from({ length: 40 }, () => issued.call('GET', '/whoami')));
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(30);
  expect(answers.find(({ status }) => status === 429)?.body.error).toMatchObject({
    message: 'This token has made more than 30 requests in 10 seconds.',
    hint: expect.stringContaining('server.requests_per_second'),
  });
  expect((await issued.call('POST', '/fleet/halt')).status).toBe(202);

  const anonymous = await Promise.all(
    Array.from({ length: 40 }, () => fetch(`${stack.api.url}/api/v1/status`)),
  );
  expect(new Set(anonymous.map(({ status }) => status))).toEqual(new Set([401, 429]));
});
