import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { findOnPath } from '../../platform/files.js';
import { packageFile } from '../../platform/paths.js';
import { nodeInviteCommand, tokenCreateCommand, tokenListCommand } from '../../protocol/commands/index.js';
import { Api } from '../support/api.js';
import { FakeNode } from '../support/fake-node.js';
import { installAgent, invite, runInstallLine } from '../support/installer.js';
import { byPrompt, REPORT_DONE, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { standIns } from '../support/stand-ins.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.prepare();
  await stack.startSupervisor();
});
afterAll(() => stack.destroy());

const OPENCODE_VERSION = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')).dependencies[
  'opencode-ai'
];
const SUPPORTED_OPENCODE = { opencode: 'echo 1.20.0' };

const path = (...parts: string[]) => stack.machine.path(...parts);
const read = (...parts: string[]) => readFileSync(join(...parts), 'utf8');
const modeOf = (...parts: string[]) => (statSync(join(...parts)).mode & 0o777).toString(8);
const configIn = (prefix: string) => JSON.parse(read(prefix, 'etc/agent.config.json'));
const newInvite = (args: object = {}) => stack.api.read(nodeInviteCommand.result, 'POST', '/invites', args);
const listed = async () => (await stack.api.read(tokenListCommand.result, 'GET', '/tokens')).items;
const download = async () => (await fetch(`${stack.api.url}/install-agent`)).text();

async function holderOf(name: string, access: string) {
  const { token } = await stack.api.read(tokenCreateCommand.result, 'POST', '/tokens', { name, access });
  return new Api(stack.api.url, token);
}

/** Into a prefix, with stand-ins first on PATH. */
async function install(
  line: string,
  name: string,
  scripts: Record<string, string> = {},
  ...installerArgs: string[]
) {
  const prefix = path(name);
  const { PATH, calls } = standIns(path(`${name}-bin`), { ...SUPPORTED_OPENCODE, ...scripts });
  return { prefix, calls, ...(await runInstallLine(stack, line, { prefix, installerArgs }, { PATH })) };
}

describe('tokens', () => {
  test('halctl makes, lists and revokes one, and its access level and name count', async () => {
    const created = await stack.halctl('token', 'create', 'kim', '--access', 'operator').finished();
    const token = /^hal_\S+$/m.exec(created.stdout)?.[0] ?? '';
    const asKim = (...args: string[]) => stack.halctl(...args, '--token', token).finished();

    expect(await asKim('halt')).toMatchObject({ status: 0 });
    expect(JSON.stringify(await stack.api.status())).toContain('halted by kim');
    await stack.api.call('POST', '/fleet/release');
    expect(await asKim('token', 'list')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('needs admin'),
    });

    const list = await stack.halctl('token', 'list').finished();
    expect(list.stdout).toMatch(/kim +operator/);
    expect(list.stdout).not.toContain(token);

    expect(await stack.halctl('token', 'revoke', 'kim').finished()).toMatchObject({ status: 0 });
    expect(await asKim('nodes')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('kim was revoked'),
    });
  });

  test.each([
    ['viewer', [200, 403, 403, 403]],
    ['operator', [200, 404, 403, 403]],
    ['admin', [200, 404, 200, 200]],
    ['node', [403, 403, 403, 403]],
  ])('REST answers a token with %s access with %j', async (access, statuses) => {
    const api = await holderOf(`some-${access}`, access);
    const answers = [
      await api.call('GET', '/nodes'),
      await api.call('POST', '/sessions/nothing/kill'),
      await api.call('GET', '/tokens'),
      await api.call('POST', '/invites'),
    ];
    expect(answers.map(({ status }) => status)).toEqual(statuses);
  });

  test("a person's token and an invite do not connect as a node", async () => {
    for (const { token } of [await holderOf('lee', 'admin'), await newInvite()])
      await expect(FakeNode.connect({ url: stack.api.url, token })).rejects.toThrow('401');
  });

  test("revoking closes a node's WebSocket and a viewer's event stream", async () => {
    const [builder, watcher] = [await holderOf('builder', 'node'), await holderOf('watcher', 'viewer')];
    const node = (await FakeNode.connect(builder)).hello('builder');
    await node.receives('welcome');
    const headers = { authorization: `Bearer ${watcher.token}` };
    const stream = await fetch(`${watcher.url}/api/v1/events/stream`, { headers });
    const streamEnd = stream.text().catch(() => 'cut');

    for (const name of ['builder', 'watcher']) await stack.api.call('DELETE', `/tokens/${name}`);
    await node.closed;
    expect(await streamEnd).toBe('cut');
    await expect(FakeNode.connect(builder)).rejects.toThrow('401');
  });

  test('no secret is stored or logged, not even for an Idempotency-Key', async () => {
    const create = () =>
      stack.api.call('POST', '/tokens', { name: 'once', access: 'node' }, { 'idempotency-key': 'k' });
    const { token } = (await create()).body;
    expect(await create()).toMatchObject({ status: 409, body: { error: { code: 'secret_not_kept' } } });
    expect(await stack.api.call('DELETE', `/tokens/${token}`)).toMatchObject({ body: { name: 'once' } });
    const invited = await invite(stack);

    const stored = ['hal.db', 'hal.db-wal'].map((file) => read(path('hal/supervisor', file))).join();
    expect(stored).toContain(invited.id);
    for (const secret of [token, invited.token])
      expect(stored + stack.supervisor.output).not.toContain(secret.slice(-48));
  });
});

describe('an invite', () => {
  test('is one line, with a warning for a loopback address', async () => {
    const { url } = stack.api;
    const { stdout } = await stack.halctl('node', 'invite', '--project', 'app=/srv/app').finished();
    expect(stdout).toContain('server.public_url');
    expect(stdout.replace(/hal_\w+/, 'TOKEN').split('\n')).toContain(
      `curl -fsSL ${url}/install-agent | sudo bash -s -- --supervisor ${url} --invite TOKEN --project app=/srv/app`,
    );
  });

  test('admits as many machines as it has uses, also when they come at once', async () => {
    const { id, command } = await invite(stack, '--uses', '2');
    expect(await listed()).toContainEqual(expect.objectContaining({ id, access: 'invite', usesLeft: 2 }));

    const results = await Promise.all(['a', 'b', 'c'].map((name) => install(command, `shared-${name}`)));
    const refused = results.filter(({ status }) => status !== 0);
    expect(refused).toMatchObject([{ stderr: expect.stringContaining(`Invite ${id} is used up`) }]);
    const admitted = results.filter(({ prefix }) => existsSync(prefix));
    expect(new Set(admitted.map(({ prefix }) => configIn(prefix).auth_token)).size).toBe(2);
    expect((await listed()).filter((token) => token.id === id)).toEqual([]);
  });

  test('that is expired, revoked or unknown is refused by name, and nothing is installed', async () => {
    const [expired, revoked] = [await newInvite({ expiresMinutes: 0.0001 }), await newInvite()];
    await stack.api.call('DELETE', `/tokens/${revoked.id}`);
    await stack.api.until('the expiry', () => Date.now() > Date.parse(expired.expiresAt));

    const lines = {
      expired: expired.command,
      revoked: revoked.command,
      unknown: revoked.command.slice(0, -1),
    };
    for (const [cause, line] of Object.entries(lines)) {
      const { status, stderr, prefix } = await install(line, cause);
      expect([status, existsSync(prefix)]).toEqual([1, false]);
      expect(stderr).toMatch(new RegExp(`nvite .*${cause}.*\n.*halctl node invite`));
    }
  });
});

describe('the installer', () => {
  test('makes a node that does a run, with its environment file and a token that only connects', async () => {
    const { machine, api } = stack;
    const [prefix, { directory }] = [path('new node'), machine.repository('app')];
    const inviteArgs = ['--project', `app=${directory}`];
    const startAgent = await installAgent(stack, { inviteArgs, prefix, installerArgs: ['--name', 'fresh'] });
    expect(readdirSync(path('home'))).toEqual(['.config']);
    expect(['agent.config.json', 'agent.env'].map((file) => modeOf(prefix, 'etc', file))).toEqual([
      '600',
      '600',
    ]);

    writeFileSync(join(prefix, 'etc/agent.env'), 'GREETING="from the file"\n');
    await startAgent().says(/Connected to/);
    machine.teach('app', byPrompt([shell('printenv GREETING > seen'), REPORT_DONE]));
    expect(await api.reaches((await api.start('app')).id, 'done')).toMatchObject({ node: 'fresh' });
    expect(read(directory, 'seen')).toBe('from the file\n');
    expect(existsSync(join(prefix, 'data/agent/node.json'))).toBe(true);
    expect(configIn(prefix).data_dir).toBe(join(prefix, 'data/agent'));

    const asNode = await new Api(api.url, configIn(prefix).auth_token).call('GET', '/nodes');
    expect(asNode).toMatchObject({
      status: 403,
      body: { error: { hint: expect.stringContaining('token create') } },
    });
  });

  test.each([
    [
      'a wrong checksum',
      { curl: `${findOnPath('curl')} "$@" | sed 's/AGENT_SHA256=./&0/'` },
      /SHA-256 checksum is/,
    ],
    ['an old Node.js', { node: 'echo v20.18.3' }, /Node\.js v20\.18\.3 is too old/],
    ['half a download', { curl: `${findOnPath('curl')} "$@" | head -c -3` }, /unexpected end of file/],
  ])('stops at %s, before it spends the invite or writes a file', async (name, scripts, complaint) => {
    const { id, command } = await newInvite();
    const { status, stderr, prefix } = await install(command, name, scripts);
    expect(stderr).toMatch(complaint);
    expect([status === 0, existsSync(prefix)]).toEqual([false, false]);
    expect(await listed()).toContainEqual(expect.objectContaining({ id, usesLeft: 1 }));
  });

  test('refuses a project folder that has files and no repository, before it spends the invite', async () => {
    const { id, command } = await newInvite();
    stack.machine.write('junk/file', '');
    const { status, stderr, prefix } = await install(
      command,
      'for-junk',
      {},
      '--project',
      `j=${path('junk')}`,
    );
    expect(stderr).toContain('neither an empty folder nor the top of a git repository');
    expect([status, existsSync(prefix)]).toEqual([1, false]);
    expect(await listed()).toContainEqual(expect.objectContaining({ id, usesLeft: 1 }));
  });

  test('installs opencode in place of an old one, and can be run again after npm has failed', async () => {
    const { command } = await newInvite();
    const scripts = { opencode: 'echo 1.2.0', curl: `exec ${findOnPath('curl')} "$@"` };
    const failed = await install(command, 'bare', { ...scripts, npm: 'exit 1' });
    expect(failed.stderr).toContain('npm could not install');

    const npm = `mkdir -p "$3/node_modules/.bin" && cd "$3/node_modules/.bin" &&
      printf '#!/bin/sh\\necho ${OPENCODE_VERSION}' >opencode && chmod +x opencode`;
    const { status, prefix, calls } = await install(command, 'bare', { ...scripts, npm });
    expect(status).toBe(0);
    expect(calls(/^npm/).at(-1)).toMatch(
      new RegExp(`--prefix ${prefix}/.* opencode-ai@${OPENCODE_VERSION}$`),
    );
    expect(read(prefix, 'bin/opencode')).toContain(OPENCODE_VERSION);
    expect(calls(/hal_/)).toEqual([]);
  });

  test('upgrades without losing a setting', async () => {
    const { command } = await newInvite({ project: ['app'] });
    const { prefix } = await install(command, 'kept', {}, '--allow-sudo');
    expect(readdirSync(join(prefix, 'projects/app'))).toEqual([]);

    const mine = { ...configIn(prefix), name: 'a//b,]', projects: [{ name: 'app', directory: '/moved' }] };
    const commented = `\uFEFF// Mine\n${JSON.stringify(mine).slice(0, -1)}, /* too */ }`;
    writeFileSync(join(prefix, 'etc/agent.config.json'), commented);
    writeFileSync(join(prefix, 'etc/agent.env'), 'KEY=mine\n');
    writeFileSync(join(prefix, 'lib/hal-agent.mjs'), 'old');

    expect(await install(command, 'kept')).toMatchObject({ status: 0 });
    expect(read(prefix, 'etc/agent.config.json')).toBe(commented);
    expect(read(prefix, 'lib/hal-agent.mjs').length).toBeGreaterThan(1000);

    await install(command, 'kept', {}, '--project', `lib=${path('outside')}`);
    expect(configIn(prefix)).toEqual({
      ...mine,
      projects: [...mine.projects, { name: 'lib', directory: path('outside') }],
    });
    expect(existsSync(path('outside'))).toBe(false);
    expect(read(prefix, 'etc/agent.env')).toBe('KEY=mine\n');
    expect(read(prefix, 'etc/hal-agent.service')).toContain('NoNewPrivileges=no');
  });
});

describe('an install as a service, staged in a folder with stand-ins for all that changes a system', () => {
  async function stage(name: string) {
    const root = path(name);
    mkdirSync(join(root, 'run/systemd/system'), { recursive: true });
    const { PATH, calls } = standIns(path(`${name}-bin`), {
      ...SUPPORTED_OPENCODE,
      id: 'case ${2:-root} in root) echo 0 ;; *) echo 900 ;; esac',
      getent: `test -d "${root}/home/$2" && echo "$2:x:900:900::${root}/home/$2:/bin/bash"`,
      useradd: `mkdir -p "$5"`,
      runuser: 'shift 3; exec "$@"',
      chown: '',
      visudo: '',
      systemctl: '',
    });
    const script = path(`${name}.sh`);
    writeFileSync(script, await download());
    const run = (...args: string[]) =>
      stack.machine
        .launch({ executable: 'bash' }, [script, ...args], { PATH, HAL_INSTALL_ROOT: root })
        .finished();
    return { root, calls, run, unit: () => read(root, 'etc/systemd/system/hal-agent.service') };
  }

  test('makes a user, gives it only new folders, and keeps the user and sudo until told otherwise', async () => {
    const { root, calls, run, unit } = await stage('service');
    const projects = ['app', `new=${root}/srv/new`, `old=${root}/run/systemd/system`].flatMap((project) => [
      '--project',
      project,
    ]);
    expect(await run('--user', 'root')).toMatchObject({
      stderr: expect.stringContaining('must not run as root'),
    });
    const installed = await run(
      '--invite',
      (await newInvite()).token,
      '--user',
      'ci',
      '--allow-sudo',
      ...projects,
    );

    expect(installed).toMatchObject({ status: 0, stderr: '' });
    expect(calls(/^chown/).filter((call) => !/\/(etc|var)\//.test(call))).toEqual([
      `chown -h ci: ${root}/srv/new`,
    ]);
    expect(calls(/^runuser.*mkdir/)).toEqual([`runuser -u ci -- mkdir -p ${root}/home/ci/projects/app`]);
    expect(calls(/^(visudo|systemctl restart)/)).toHaveLength(2);
    expect(modeOf(root, 'etc/sudoers.d/hal-agent')).toBe('440');
    expect(unit()).toMatch(
      /User=ci\n.*PATH=.*ci\/\.local\/bin:.*ci\/\.cargo\/bin[^]*KillMode=process[^]*Privileges=no/,
    );

    await run('--no-sudo');
    expect(unit()).toMatch(/User=ci\n[^]*NoNewPrivileges=yes/);
    expect(readdirSync(join(root, 'etc/sudoers.d'))).toEqual([]);
    expect(calls(/^useradd/)).toHaveLength(1);
  });

  test('with no invite, waits for the config that a person writes where they stand', async () => {
    const { root, calls, run } = await stage('manual');
    expect(await run()).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('systemctl start hal-agent'),
    });
    expect(calls(/^systemctl .*start/)).toEqual([]);

    stack.machine.writeJson('agent.config.json', {
      supervisor_url: stack.api.url,
      auth_token: stack.api.token,
      name: 'manual',
    });
    expect(modeOf(root, 'etc/hal-o-swarm/agent.config.json')).toBe('600');
    const agent = stack.machine.launch({ executable: join(root, 'opt/hal-agent/bin/hal-agent') }, []);
    await agent.says(/Connected to/);
  });
});

test('tokens outlive a restart, and server.public_url is the address in the line and the script', async () => {
  const admin = await holderOf('lasting', 'admin');
  await stack.supervisor.stop();
  await stack.startSupervisor({ server: { public_url: 'wss://hub.example/hal/' } });

  expect((await admin.call('POST', '/invites')).body).toMatchObject({
    command: expect.stringContaining('curl -fsSL https://hub.example/hal/install-agent |'),
    warnings: [],
  });
  expect(await download()).toContain('SERVED_BY=https://hub.example/hal\n');
});
