// A supervisor with default settings, as another machine sees it: at this machine's own address on its network.

import { once } from 'node:events';
import { appendFileSync, copyFileSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer, type Server } from 'node:net';
import { networkInterfaces } from 'node:os';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { WebSocket } from 'ws';
import { runInstallLine } from '../support/installer.js';
import { byPrompt, REPORT_DONE } from '../support/model.js';
import type { Program } from '../support/program.js';
import { Stack, TOKEN } from '../support/stack.js';

const [OWN_ADDRESS = ''] = Object.values(networkInterfaces())
  .flatMap((addresses) => addresses ?? [])
  .flatMap(({ family, internal, address }) => (family === 'IPv4' && !internal ? address : []));
const OTHER_PIN = `sha256//${'A'.repeat(43)}=`;

let stack: Stack;
let agent: Program;
let pin: string;

/** The network between the clients and the supervisor. It keeps all that clients send. */
let network: Server;
let hub: string;
let overheard = '';

const path = (...parts: string[]) => stack.machine.path(...parts);
const halctl = (args: string[], env = {}) => stack.machine.launch('halctl', args, env).finished();
const ask = async (...args: string[]) => JSON.parse((await halctl([...args, '--json'])).stdout);

async function startSupervisor(server: object = {}) {
  await stack.supervisor?.stop();
  await stack.startSupervisor({ server: { host: '0.0.0.0', ...server } });
}

async function startInstalledAgent() {
  agent = stack.machine.launch({ executable: path('node/bin/hal-agent') }, [], stack.machine.home('home'));
  await agent.says(/Connected to wss:/);
}

/** Gives the installed node's config as it was. */
function changeNodeConfig(changes: object) {
  const file = path('node/etc/agent.config.json');
  const config = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...config, ...changes }));
  return config;
}

beforeAll(async () => {
  if (!OWN_ADDRESS) throw new Error('This test needs a network interface besides loopback.');
  stack = await Stack.prepare();
  network = createServer((client) => {
    const supervisor = connect(stack.ports.http, OWN_ADDRESS);
    client.on('data', (bytes) => (overheard += bytes.toString('latin1')));
    for (const [from, to] of [
      [client, supervisor],
      [supervisor, client],
    ])
      from.on('error', () => to.destroy()).pipe(to);
  }).listen(0, OWN_ADDRESS);
  await once(network, 'listening');
  hub = `${OWN_ADDRESS}:${Object(network.address()).port}`;
  await startSupervisor();
});
afterAll(async () => {
  await stack.destroy();
  network.close();
});

test('the line in its log signs in, the line of an invite installs a node, and no token can be overheard', async () => {
  await stack.supervisor.says(/halctl login \S+ --pin /);
  pin = /--pin (sha256\S+=)/.exec(stack.supervisor.output)?.[1] ?? '';
  expect(await halctl(['login', hub, '--pin', pin, '--token', TOKEN])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`https://${hub}`),
  });

  const { directory } = stack.machine.repository('app');
  const { command } = await ask('node', 'invite', '--project', `app=${directory}`);
  expect(await runInstallLine(stack, command, { prefix: path('node') })).toMatchObject({ status: 0 });
  await startInstalledAgent();
  stack.machine.teach('app', byPrompt([REPORT_DONE]));
  expect(await ask('start', 'app', 'Do it.', '--wait')).toMatchObject({ state: 'done' });

  expect(await halctl(['doctor'])).toMatchObject({ status: 0 });
  expect((await halctl(['token', 'create', 'kim', '--access', 'viewer'])).stdout).toContain(pin);
  expect(overheard.length).toBeGreaterThan(1000);
  expect(overheard).not.toMatch(/bearer/i);
  expect(statSync(path('hal/supervisor/certificate.pem')).mode & 0o077).toBe(0);
});

test.each([
  ['plain text', 'http', '', /server\.allow_plain_text/],
  ['no pin', 'https', '', /pin/],
  ["another supervisor's pin", 'https', OTHER_PIN, /does not have the pin/],
])('with %s, halctl and an agent say the fix, and send no token', async (_name, scheme, given, fix) => {
  const env = { HAL_HOME: path('stranger'), HAL_URL: `${scheme}://${hub}`, HAL_TOKEN: TOKEN, HAL_PIN: given };
  const { status, stderr } = await halctl(['nodes'], env);
  expect([status === 0, stderr]).toEqual([false, expect.stringMatching(fix)]);

  const flags = ['--supervisor', env.HAL_URL, ...(given ? ['--pin', given] : [])];
  const stranger = stack.machine.launch('hal-agent', flags, env);
  await stranger.says(fix);
  await stranger.stop();
  expect(overheard).not.toMatch(/bearer/i);
});

test('from another machine it answers plain text only about its health, whatever the headers claim', async () => {
  const direct = `${OWN_ADDRESS}:${stack.ports.http}`;
  const headers = {
    authorization: `Bearer ${TOKEN}`,
    'x-forwarded-for': '127.0.0.1',
    'x-forwarded-proto': 'https',
  };
  const statusOf = async (route: string) => (await fetch(`http://${direct}${route}`, { headers })).status;
  const routes = ['/healthz', '/readyz', '/api/v1/nodes', '/install-agent', '/'];
  expect(await Promise.all(routes.map(statusOf))).toEqual([200, 200, 403, 403, 403]);
  const [error] = await once(new WebSocket(`ws://${direct}`, { headers }), 'error');
  expect(error.message).toContain('403');
  expect((await stack.api.call('GET', '/nodes')).status).toBe(200);
});

test('a pinned node fetches its upgrade', async () => {
  await agent.stop();
  appendFileSync(path('node/lib/hal-agent.mjs'), '\n// An earlier build.\n');
  await startInstalledAgent();
  expect(await ask('node', 'upgrade', '--wait')).toMatchObject({ nodes: [{ state: 'upgraded' }] });
});

test.each([
  ['in plain text', () => ({ supervisor_url: `ws://${hub}`, supervisor_pin: undefined })],
  ['with an earlier pin', () => ({ supervisor_url: `${hub}/`, supervisor_pin: OTHER_PIN })],
])(
  'the installer with no option gives the pin to a node that names the supervisor %s',
  async (_name, changes) => {
    await agent.stop();
    const before = changeNodeConfig(changes());
    const line = `curl -fsSL --insecure --pinnedpubkey ${pin} https://${hub}/install-agent | bash -s --`;
    expect(await runInstallLine(stack, line, { prefix: path('node') })).toMatchObject({ status: 0 });
    expect(changeNodeConfig({})).toEqual(before);
    await startInstalledAgent();
  },
);

test('a restore into an empty folder brings back the certificate that the nodes trust', async () => {
  const { path: made } = await ask('backup');
  copyFileSync(made, path('backup.db.gz'));
  await stack.supervisor.stop();
  rmSync(path('hal/supervisor'), { recursive: true });
  const restore = ['restore', path('backup.db.gz'), '--config', stack.supervisorConfig()];
  expect(await halctl(restore)).toMatchObject({ status: 0 });

  await startSupervisor();
  await stack.api.until('the node', async () => (await ask('nodes')).items[0].status === 'online');
  await agent.stop();
});

test('allowed plain text fails the doctor, and an invite still takes a node off it', async () => {
  changeNodeConfig({ supervisor_url: `ws://${hub}`, supervisor_pin: undefined });
  await startSupervisor({ allow_plain_text: true, public_url: `http://${hub}` });
  agent = stack.machine.launch({ executable: path('node/bin/hal-agent') }, [], stack.machine.home('home'));
  await agent.says(/Connected to ws:/);
  expect(await halctl(['doctor'])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/allow_plain_text[^]*These connect in plain text/),
  });
  await agent.stop();

  const { command } = await ask('node', 'invite');
  expect(await runInstallLine(stack, command, { prefix: path('node') })).toMatchObject({ status: 0 });
  await startInstalledAgent();
  expect((await ask('nodes')).items).toMatchObject([{ status: 'online' }]);
  await agent.stop();
});

test.each([301, 502])('a proxy that answers plain text with %i gets no token', async (code) => {
  const heard = [];
  const proxy = createHttpServer(({ headers }, reply) => {
    heard.push(headers.authorization);
    reply.writeHead(code, { location: 'https://hub.example.com' }).end();
  }).listen(0, OWN_ADDRESS);
  await once(proxy, 'listening');
  const address = `${OWN_ADDRESS}:${Object(proxy.address()).port}`;
  const { status, stderr } = await halctl(['login', address, '--token', TOKEN], {
    HAL_HOME: path('stranger'),
  });
  proxy.close();
  expect([status, stderr]).toEqual([3, expect.stringMatching(new RegExp(`HTTP ${code}[^]*https://`))]);
  expect(new Set(heard)).toEqual(new Set([undefined]));
});

test('a trusted proxy may speak plain text, and the lines then pin nothing', async () => {
  await startSupervisor({ trusted_proxies: [OWN_ADDRESS], public_url: 'https://hub.example.com' });
  const env = { HAL_HOME: path('stranger'), HAL_URL: hub, HAL_TOKEN: TOKEN };
  const { command } = JSON.parse((await halctl(['node', 'invite', '--json'], env)).stdout);
  expect(command).toMatch(/^curl -fsSL https:\/\/hub\.example\.com\/install-agent /);
});

test('a damaged certificate stops the start, and is not replaced', async () => {
  await stack.supervisor.stop();
  const file = path('hal/supervisor/certificate.pem');
  const damaged = readFileSync(file, 'utf8').slice(0, -60);
  writeFileSync(file, damaged);
  const refused = await stack.machine
    .launch('hal-supervisor', ['--config', stack.supervisorConfig()])
    .finished();
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('Put a copy back') });
  expect(readFileSync(file, 'utf8')).toBe(damaged);
});
