import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Api } from '../support/api.js';
import { awaitFile, byPrompt, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';

let stack: Stack;

beforeAll(async () => {
  const names = ['files', 'briefed', 'plain', 'tools', 'more-tools', 'linked', 'cloned'];
  stack = await Stack.start({ projects: Object.fromEntries(names.map((name) => [name, {}])) });
});
afterAll(() => stack.destroy());

async function manifest() {
  return (await stack.api.call('GET', '/env/manifest')).body;
}

/** Changes some projects' entries, as a user's script would. */
async function put(projects: object, templates: object = {}) {
  const current = await manifest();
  return stack.api.call('PUT', '/env/manifest', {
    ...current,
    projects: { ...current.projects, ...projects },
    templates: { ...current.templates, ...templates },
  });
}

async function halctl(...args: string[]) {
  return stack.halctl(...args).finished();
}

async function count(project: string, type: string) {
  return (await stack.api.events({ project, type })).length;
}

describe('files', () => {
  const entry = { agent_config: { 'AGENT.md': 'templates/files.md', variables: { rule: 'Be brief.' } } };

  test('a new manifest reaches the node at once, and a second pass changes nothing', async () => {
    const repository = stack.machine.repository('files');
    expect(await put({ files: entry }, { 'templates/files.md': 'One: {{rule}}\n' })).toMatchObject({
      status: 200,
      body: { revision: 1 },
    });
    await stack.api.environment('files', ({ status, checks }) => status === 'ready' && checks.length > 1);

    expect(repository.read('AGENT.md')).toBe('One: Be brief.\n');
    expect(repository.git('status', '--porcelain')).toBe('');
    expect(stack.machine.repository('plain').has('AGENT.md')).toBe(false);
    expect(
      (await stack.api.call('POST', '/env/provision/node-1', { project: 'files' })).body.items,
    ).toMatchObject([{ applied: [] }]);
    expect((await halctl('agent-md', 'show', 'files')).stdout).toBe('One: Be brief.\n');
  });

  test('an edit of the template on disk makes the file outdated, and then updates it', async () => {
    stack.machine.write('templates/files.md', 'Two: {{rule}}\n');
    await stack.api.until('the update', async () => (await count('files', 'agent-md.updated')) === 2);

    expect(stack.machine.repository('files').read('AGENT.md')).toBe('Two: Be brief.\n');
    expect(
      (await stack.api.events({ project: 'files', type: 'env.drift.detected' })).at(-1)?.data.drift,
    ).toMatchObject([{ file: 'AGENT.md', type: 'outdated' }]);
    expect((await stack.api.call('GET', '/env/manifest?revision=1')).body.templates).toEqual({
      'templates/files.md': 'One: {{rule}}\n',
    });
    expect((await halctl('env', 'history')).stdout).toMatch(/^2 .* an edit of its files\n1 .* admin$/m);
  });

  test('a check and a dry run only look, and provisioning then writes what is missing', async () => {
    const repository = stack.machine.repository('files');
    rmSync(`${repository.directory}/.context/DECISIONS.md`);

    expect(await halctl('env', 'check', '--node', 'node-1', '--project', 'files')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/DECISIONS.md +fail/),
    });
    expect((await halctl('env', 'drift')).stdout).toMatch(/files +.context\/DECISIONS.md +missing/);
    expect((await halctl('env', 'provision', '--dry-run')).stdout).toContain(
      'Would create .context/DECISIONS.md',
    );
    expect(repository.has('.context/DECISIONS.md')).toBe(false);

    expect((await halctl('env', 'provision', '--project', 'files')).stdout).toContain(
      'Did create .context/DECISIONS.md',
    );
    expect((await halctl('env', 'status')).stdout).toMatch(/node-1 +files +ready/);
  });

  test("a person's edit is replaced only with --force, and a copy is kept", async () => {
    const repository = stack.machine.repository('files');
    repository.write({ 'AGENT.md': 'Mine.\n' });

    expect((await halctl('agent-md', 'sync')).stdout).toContain('A person has edited AGENT.md');
    expect((await halctl('agent-md', 'diff', 'files')).stdout).toContain('-Two: Be brief.\n+Mine.');
    expect((await stack.api.call('GET', '/agent-md/files?node=node-1')).body.content).toBe('Mine.\n');
    expect((await stack.api.call('GET', '/env/status/node-1?project=files')).body.items).toMatchObject([
      { status: 'degraded', drift: [{ type: 'modified' }] },
    ]);

    const { items } = JSON.parse(
      (await halctl('agent-md', 'sync', '--project', 'files', '--force', '--json')).stdout,
    );
    expect(repository.read('AGENT.md')).toBe('Two: Be brief.\n');
    expect(repository.read(items[0].applied[0].copy)).toBe('Mine.\n');
  });

  test('a symbolic link out of the project is refused by name, and nothing is written through it', async () => {
    const outside = stack.machine.write('outside/keep', '').replace('/keep', '');
    symlinkSync(outside, `${stack.machine.repository('linked').directory}/docs`);
    await put(
      { linked: { agent_config: { required_docs: ['API.md'] } } },
      { 'templates/docs/API.md': 'The API.\n' },
    );

    const { checks } = await stack.api.environment(
      'linked',
      ({ checks: items, fixes }) => items.length > 1 && fixes.length === 0,
    );
    expect(checks.filter(({ status }) => status !== 'pass')).toMatchObject([
      { name: 'API.md', actual: expect.stringContaining('out of the project') },
    ]);
    expect(existsSync(`${outside}/API.md`)).toBe(false);
  });
});

test('sessions and jobs get their own project’s variables, AGENT.md and notes folder, and read its SDK unasked', async () => {
  const { machine, api } = stack;
  const header = machine.write('sdk/include/widget.h', 'int widget(void);\n');
  const env_vars = { WIDGET_HOME: machine.path('sdk'), FLAVOUR: 'a "b" $(c)' };
  await put({
    briefed: { env_vars, agent_config: { context_dir: 'notes/hal/', variables: { tech_stack: 'Fortran' } } },
  });
  const record = shell('echo "[$FLAVOUR]" > flavour.txt');
  machine.teach('plain', byPrompt([record, shell("echo 'Status: done' > .context/PROGRESS.md")]));
  machine.teach(
    'briefed',
    byPrompt([
      record,
      { tool: 'read', args: { filePath: header } },
      shell(`cat ${header}`),
      { tool: 'write', args: { filePath: header, content: 'spoilt' } },
      // In Korean, as the build rewrites the patterns that are not ASCII.
      shell("echo '상태： 완료' > notes/hal/PROGRESS.md"),
    ]),
  );

  const briefed = await api.start('briefed', { verify: 'test -d "$WIDGET_HOME"' });
  const plain = await api.start('plain', { verify: 'test -z "$WIDGET_HOME"' });
  const write = await api.until('an approval', async () => (await api.approvals())[0]);
  expect(await api.events({ run: briefed.id, type: 'tool.execute.after' })).toMatchObject([
    {},
    { data: { tool: 'read', ok: true } },
    { data: { tool: 'bash', ok: true } },
  ]);
  await api.call('POST', `/approvals/${write.id}/deny`);
  await Promise.all([briefed, plain].map(({ id }) => api.reaches(id, 'done')));

  expect(machine.repository('briefed').read('flavour.txt')).toBe('[a "b" $(c)]\n');
  expect(machine.repository('plain').read('flavour.txt')).toBe('[]\n');
  expect(machine.calls('briefed')[0]).toMatchObject({
    systemText: expect.stringContaining('Fortran'),
    lastUserText: expect.stringContaining('notes/hal/PROGRESS.md'),
  });
  expect(machine.calls('plain')[0]?.systemText).not.toContain('Fortran');
  expect(machine.repository('briefed').has('.context')).toBe(false);
  expect(machine.repository('briefed').git('diff', '--name-only', 'HEAD^', 'HEAD')).toBe('flavour.txt');
  expect(machine.repository('briefed').git('status', '--porcelain')).toBe('');
});

describe('installs', () => {
  const path = (name: string) => stack.machine.path(name);
  const placing = (tool: string) => `cp /bin/true ${path(`bin/${tool}`)}`;
  const needing = (install: Record<string, string>) => ({
    tools: Object.keys(install),
    env_vars: { PATH: path('bin') },
    install,
  });

  beforeAll(() => void stack.machine.write('bin/keep', ''));

  test('an approval is void when its command changes, and takes an admin', async () => {
    await put({ tools: needing({ anvil: 'echo first' }) });
    const first = await stack.api.asked('anvil');
    expect((await halctl('status')).stdout).toMatch(/\d approvals? to decide/);
    await put({ tools: needing({ anvil: 'echo broken; exit 3' }) });

    expect(await halctl('approve', first.id)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('its command has changed'),
    });
    const second = await stack.api.asked('anvil');
    expect(second.detail).toContain('echo broken; exit 3');

    const { token } = (await stack.api.call('POST', '/tokens', { name: 'night-shift', access: 'operator' }))
      .body;
    const operator = new Api(stack.api.url, token);
    for (const route of [`/approvals/${second.id}/approve`, `/approvals/${second.id}/deny`, '/env/approve'])
      expect(await operator.call('POST', route)).toMatchObject({ status: 403 });
  });

  test('a failure and a denial are each told once, and asked again only when a person asks', async () => {
    const { api } = stack;
    await halctl('approve', 'provision', 'node-1', 'anvil');
    const failure = await api.until(
      'the failure',
      async () => (await api.events({ type: 'env.provision.failed' }))[0],
    );
    expect(failure.data).toMatchObject({
      package: 'anvil',
      output: 'broken',
      detail: expect.stringContaining('status 3'),
    });

    const expectSilence = async (asked: number) => {
      const run = await api.start('tools');
      await api.call('POST', '/env/check', { project: 'tools' });
      // A need that was raised again would take this advice away.
      await api.until('the advice', async () =>
        (await api.run(run.id)).detail?.includes('`env provision` asks again'),
      );
      await api.steer('kill', run.id);
      expect([await api.approvals(), await count('tools', 'env.provision.manual_required')]).toEqual([
        [],
        asked,
      ]);
    };
    await expectSilence(2);
    await halctl('env', 'provision', '--project', 'tools');
    await halctl('deny', (await api.asked('anvil')).id);
    await expectSilence(3);
    expect(await count('tools', 'env.check.fail')).toBe(1);
  });

  test('packages are approved independently and installed one at a time, and meet other projects’ needs too', async () => {
    const { api, machine } = stack;
    const slowly = (tool: string) =>
      `echo start ${tool} >> ${path('order')}; ${awaitFile(path('go'))}; ${placing(tool)}; echo end >> ${path('order')}`;
    const install = { chisel: slowly('chisel'), drill: slowly('drill') };
    await put({ tools: needing({ ...install, easel: 'true' }), 'more-tools': needing(install) });
    await api.until('an approval for each project', async () => (await api.approvals()).length === 5);
    const asked = (await api.approvals()).filter(({ project }) => project === 'tools');

    await halctl('approve', ...asked.slice(0, 2).map(({ id }) => id));
    await api.until('the first install', () => existsSync(path('order')));
    machine.write('go', '');
    await api.environment('more-tools', ({ status }) => status === 'ready');
    expect(readFileSync(path('order'), 'utf8')).toBe('start chisel\nend\nstart drill\nend\n');
    expect(await api.approvals()).toEqual(asked.filter(({ subject }) => subject === 'easel'));
  });

  test('an approval is withdrawn once a person has done the install, and a missing privilege is told with the question', async () => {
    const { api, machine } = stack;
    machine.write('bin/easel', '#!/bin/sh\n', 0o755);
    await halctl('env', 'check', 'node-1');
    expect(await api.approvals()).toEqual([]);

    machine.write('bin/sudo', '#!/bin/sh\necho "sudo: a password is required" >&2\nexit 1\n', 0o755);
    await put({ tools: needing({ forge: `sudo ${placing('forge')}` }) });
    expect((await api.asked('forge')).detail).toMatch(/^The agent cannot use sudo/);
  });

  test('an install waits for its clone, half a clone is a failure, and deny stops an approved install', async () => {
    const { api, machine } = stack;
    const { directory } = machine.repository('cloned');
    const cloneBy = async (repository: string) => {
      rmSync(directory, { recursive: true });
      const entry = needing({ gouge: 'touch begun; sleep 987', hone: 'touch honed' });
      await put({ cloned: { ...entry, install: { ...entry.install, repository } } });
      return api.asked('repository');
    };
    const half = await cloneBy('mkdir half; exit 1');
    const [gouge, hone] = [await api.asked('gouge'), await api.asked('hone')];
    expect(gouge.detail).toContain('Once the repository of cloned is there');
    await halctl('approve', gouge.id, hone.id);
    await halctl('approve', half.id);
    await api.until('the failure', () => count('cloned', 'env.provision.failed'));
    expect(readdirSync(directory)).toEqual(['half']);

    await halctl('approve', (await cloneBy('git init')).id);
    await api.until('the install', () => existsSync(`${directory}/begun`));
    for (const { id } of [hone, gouge]) expect(await halctl('deny', id)).toMatchObject({ status: 0 });
    await api.until('its end', async () => (await count('cloned', 'job.finished')) === 3);
    await api.call('POST', '/env/check', { project: 'cloned' });

    expect([machine.processes(/sleep 987/), existsSync(`${directory}/honed`)]).toEqual([[], false]);
    expect((await api.approvals()).filter(({ project }) => project === 'cloned')).toEqual([]);
    expect((await halctl('deny', gouge.id)).stderr).toContain('`halctl env provision` asks again');
  });
});

test('an agent starts though a directory is no longer a repository, and that check fails', async () => {
  await stack.agent.stop();
  rmSync(`${stack.machine.repository('plain').directory}/.git`, { recursive: true });
  await stack.startAgent();
  const { checks } = await stack.api.environment('plain', ({ status }) => status === 'missing');
  expect(checks).toMatchObject([{ actual: expect.stringContaining('not a git repository. Run `git init`') }]);
});

describe('a bad manifest', () => {
  test.each([
    [{ agent_config: { context_dir: '../up' } }, /context_dir is "..\/up"/],
    [{ agent_config: { required_docs: ['/etc/passwd'] } }, /required_docs\[0\] is "\/etc\/passwd"/],
    [{ tools: ['cmake; reboot'] }, /tools\[0\] is "cmake; reboot"/],
    [{ runtime: { java: 'seventeen' } }, /runtime.java is "seventeen"/],
    [{ agent_config: { 'AGENT.md': 'templates/absent.md' } }, /needs templates\/absent.md/],
    [{ agent_config: { 'AGENT.md': 'templates/files.md' } }, /lacks "rule"/],
    [{ agent_config: { 'AGENT.md': 'supervisor.config.json' } }, /must lie in templates/],
  ])('%j is refused by name', async (entry, message) => {
    const before = await manifest();
    expect(await put({ files: entry })).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringMatching(message) } },
    });
    expect(await manifest()).toEqual(before);
  });

  test('a stale write is refused, and an earlier revision can be put back', async () => {
    const saved = stack.machine.write('saved.json', (await halctl('env', 'manifest', '--json')).stdout);
    const { projects, templates } = await manifest();
    const { revision } = (await put({ newcomer: {} }, { 'templates/AGENT.md': 'Later.' })).body;
    const untouched = await stack.api.call('PUT', '/env/manifest', { projects: (await manifest()).projects });
    expect(untouched.body).toMatchObject({ revision, kept: [] });

    expect(await halctl('env', 'apply', saved)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`${revision} is in force`),
    });
    expect(await halctl('env', 'apply', saved, '--revision', String(revision))).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/AGENT\.md\.\d+\.bak/),
    });
    expect(await manifest()).toMatchObject({ revision: revision + 1, projects });
    expect((await manifest()).templates).toEqual(templates);
    expect((await manifest()).projects.newcomer).toBeUndefined();
  });

  test('a broken file leaves the last good one in force, also over a restart, and the Schedule goes on checking', async () => {
    const { api, machine } = stack;
    const good = await manifest();
    machine.write('env-manifest.json', '{ "projects": { "files": { "tools": ["$(id)"] } } }');
    await stack.supervisor.stop();
    await stack.startSupervisor({ config: { env_check_interval_minutes: 0.02 } });

    expect(await manifest()).toEqual(good);
    expect((await api.status()).alerts).toMatchObject([
      { cause: 'manifest', message: expect.stringContaining('env-manifest.json:1: projects.files.tools[0]') },
    ]);

    const restarted = new Date().toISOString();
    await api.environment('files', ({ at }) => at > restarted);
    rmSync(`${machine.repository('files').directory}/AGENT.md`);
    await api.until('the scheduled check to mend it', () => machine.repository('files').has('AGENT.md'));
  });
});
