import {
  appendFileSync,
  copyFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { Authority, type KeyPair } from '../support/certificates.js';
import { runInstallLine } from '../support/installer.js';
import { awaitFile, byPrompt, REPORT_DONE, shell } from '../support/model.js';
import type { Program } from '../support/program.js';
import { Stack, TOKEN } from '../support/stack.js';
import { until } from '../support/until.js';

let stack: Stack;
let authority: Authority;
let served: KeyPair;
let url: string;
const agents: Record<string, Program> = {};

const path = (...parts: string[]) => stack.machine.path(...parts);
const halctl = (...args: string[]) =>
  stack.machine
    .launch('halctl', args, { HAL_URL: url, HAL_TOKEN: TOKEN, NODE_EXTRA_CA_CERTS: authority.cert })
    .finished();
const ask = async (...args: string[]) => JSON.parse((await halctl(...args, '--json')).stdout);

/** From a copy of the package, whose agent a test can change as a new release would. */
async function release(change: (agentFile: string) => void) {
  await stack.supervisor?.stop();
  copyFileSync(packageFile('dist/hal-agent.js'), path('package/dist/hal-agent.js'));
  change(path('package/dist/hal-agent.js'));
  const config = stack.supervisorConfig({ server: { tls: { ...served, ca: authority.cert } } });
  stack.supervisor = stack.machine.launch({ executable: process.execPath }, [
    path('package/dist/hal-supervisor.js'),
    '--config',
    config,
  ]);
  await stack.supervisor.says(/Listening on https:/);
}

async function startAgent(name: string) {
  const home = stack.machine.home(`${name}-home`);
  agents[name] = stack.machine.launch({ executable: path(name, 'bin/hal-agent') }, [], home);
  await agents[name].says(/Connected to wss:/);
}

beforeAll(async () => {
  stack = await Stack.prepare();
  url = `https://localhost:${stack.ports.http}`;
  authority = new Authority(path('certificates'));
  served = authority.issue('hub', 'DNS:localhost');

  // Only what the Dockerfile puts in its image.
  for (const [, name = ''] of readFileSync(packageFile('Dockerfile'), 'utf8').matchAll(
    /^COPY --from=build \/app\/(\S+)/gm,
  )) {
    if (name === 'node_modules') symlinkSync(packageFile(name), path('package', name));
    else cpSync(packageFile(name), path('package', name), { recursive: true });
  }
  await release(() => {});
});
afterAll(() => stack.destroy());

test('an invited node trusts a private authority by the line alone, and finishes a run over TLS', async () => {
  for (const name of ['one', 'two']) {
    const { command } = await ask(
      'node',
      'invite',
      '--project',
      `${name}-app=${stack.machine.repository(`${name}-app`).directory}`,
    );
    expect(
      await runInstallLine(stack, command, { prefix: path(name), installerArgs: ['--name', name] }),
    ).toMatchObject({ status: 0 });
    await startAgent(name);
  }

  stack.machine.teach('one-app', byPrompt([REPORT_DONE]));
  expect(await ask('start', 'one-app', 'Do it.', '--wait')).toMatchObject({ state: 'done', node: 'one' });
  expect(await halctl('doctor')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(
      /valid until[^]*In order: temporal, tokens, alerts, node, harness, clock, providers, version/,
    ),
  });
});

test.each([
  ['the same address in plain text keeps its token', 'ws://localhost', 'keeps the token'],
  ['another address changes over to its new token', 'wss://127.0.0.1', 'Traded the invite'],
])('a node that is installed again from %s', async (_, earlier, outcome) => {
  const before = (await ask('nodes')).items[1];
  await agents.two?.stop();
  const file = path('two/etc/agent.config.json');
  writeFileSync(file, readFileSync(file, 'utf8').replace('wss://localhost', earlier));

  const { stdout } = await runInstallLine(stack, (await ask('node', 'invite')).command, {
    prefix: path('two'),
  });
  expect(stdout).toContain(outcome);
  await startAgent('two');
  expect((await ask('nodes')).items[1]).toMatchObject({ id: before.id, status: 'online' });
});

test('whoever does not know the authority is told the fix, and loopback may speak plain text', async () => {
  const { machine } = stack;
  const bare = (address: string) =>
    machine.launch('halctl', ['nodes'], { HAL_URL: address, HAL_TOKEN: TOKEN }).finished();
  expect(await bare(url)).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('NODE_EXTRA_CA_CERTS'),
  });
  expect(await bare(url.replace('https', 'http'))).toMatchObject({ status: 0 });

  const agent = machine.launch('hal-agent', [
    '--supervisor',
    url,
    '--token',
    TOKEN,
    '--data-dir',
    path('stranger'),
  ]);
  await agent.says(/set ca_file/);
  await agent.stop();
});

test('a reload takes up a renewed certificate, and a line for the old one installs nothing', async () => {
  const { command } = await ask('node', 'invite');
  const renewed = authority.issue('renewed', 'DNS:localhost');
  copyFileSync(renewed.cert, served.cert);
  expect(await halctl('reload')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("must be that certificate's private key"),
  });
  copyFileSync(renewed.key, served.key);
  expect(await halctl('reload')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('certificate was read again'),
  });

  const socket = connect({ host: 'localhost', port: stack.ports.http, ca: readFileSync(authority.cert) });
  await until('the handshake', () => socket.authorized);
  expect(socket.getPeerCertificate().subject.CN).toBe('renewed');
  socket.destroy();

  const refused = await runInstallLine(stack, command, { prefix: path('never') });
  expect(refused).toMatchObject({ status: 90, stderr: expect.stringContaining('pinned public key') });
});

const online = () =>
  until(
    'both nodes',
    async () =>
      (await ask('doctor')).items.filter(({ check, status }) => check === 'node' && status === 'pass')
        .length === 2,
  );
const builds = async () => (await ask('nodes')).items.map(({ build }) => build);

test('nodes upgrade one at a time, while a turn and its tool go on', async () => {
  const { machine } = stack;
  machine.teach(
    'one-app',
    byPrompt([shell(`touch began; ${awaitFile(path('go'))}; touch ended`), REPORT_DONE]),
  );
  const { id } = await ask('start', 'one-app', 'Wait.');
  await until('the tool', () => machine.repository('one-app').has('began'));

  await release((file) => appendFileSync(file, '\n// The next release.\n'));
  await online();
  expect((await halctl('doctor')).stdout).toMatch(
    /NOTE version one: .*another build[^]*halctl node upgrade one/,
  );

  const upgrade = await ask('node', 'upgrade', '--wait');
  expect(upgrade).toMatchObject({
    state: 'done',
    nodes: [
      { node: 'one', state: 'upgraded' },
      { node: 'two', state: 'upgraded' },
    ],
  });
  expect(await builds()).toEqual([upgrade.build, upgrade.build]);
  const [firstDone] = (await ask('logs', '--type', 'node.upgrade_ended')).items;
  expect((await ask('nodes')).items[1].connectedAt > firstDone.at).toBe(true);

  machine.write('go', '');
  const run = await until('the end', async () =>
    (await ask('status', id)).runs.find(({ endedAt }) => endedAt),
  );
  expect(run).toMatchObject({ state: 'done', sessionIds: { length: 1 } });
  expect(machine.repository('one-app').has('ended')).toBe(true);
  expect((await ask('logs', '--run', id, '--type', 'run.resumed')).items).toEqual([]);

  await agents.two?.stop();
  await startAgent('two');
  expect(await builds()).toEqual([upgrade.build, upgrade.build]);
});

test('an agent that does not come back is rolled back, and no other node gets it', async () => {
  const before = await builds();
  await release((file) => writeFileSync(file, 'throw new Error("This release is broken.");'));
  await online();

  const { status, stdout } = await halctl('node', 'upgrade', '--wait');
  expect(status).toBe(1);
  expect(stdout).toMatch(/one +rolled_back +The new agent ended[^]*two +skipped/);
  expect(await builds()).toEqual(before);
  expect((await ask('status')).alerts).toMatchObject([{ cause: 'upgrade' }]);

  const folder = path('one/data/agent/builds');
  expect(readdirSync(folder).toSorted()).toEqual([`${before[0]}.mjs`, 'state.json'].toSorted());
  expect(statSync(join(folder, 'state.json')).mode & 0o077).toBe(0);
  stack.machine.teach('one-app', byPrompt([REPORT_DONE]));
  expect(await ask('start', 'one-app', 'Once more.', '--wait')).toMatchObject({ state: 'done' });
});
