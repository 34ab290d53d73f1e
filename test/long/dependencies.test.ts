import { existsSync, rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { depsCommand } from '../../protocol/commands/index.js';
import { pageOf, Run } from '../../protocol/records/index.js';
import { awaitFile, byPrompt, COMMIT, REPORT_DONE, shell } from '../support/model.js';
import { remoteOf, TestNode } from '../support/nodes.js';
import { seesWorkInProgress, setDoneByHand } from '../support/progress.js';
import { GITHUB_TOKEN } from '../support/secrets.js';
import { Stack } from '../support/stack.js';

const [ROOT, TIP] = ['ai-os-interfaces', 'ai-os-rom'];
const MIDDLE = ['ai-os-l0', 'ai-os-l1', 'ai-os-l2', 'ai-os-launcher'];
const ALL = [ROOT, ...MIDDLE, TIP];
const DIAMOND = {
  ...Object.fromEntries(MIDDLE.map((project) => [project, { depends_on: [ROOT] }])),
  [TIP]: { depends_on: MIDDLE },
};
const CHAINS = {
  app: { depends_on: ['lib'] },
  site: { depends_on: ['app'] },
  elsewhere: { depends_on: ['lib'] },
};

let stack: Stack;
let left: TestNode;
let right: TestNode;

beforeAll(async () => {
  const verified = { verify: 'test ! -e broken' };
  const settings = { lib: verified, app: { goal: 'Use the new lib.' }, [ROOT]: { publish: 'branch' } };
  stack = await Stack.prepare({ projects: settings, config: { dependencies: { ...DIAMOND, ...CHAINS } } });
  stack.machine.writeJson('env-manifest.json', {
    projects: Object.fromEntries(
      [...ALL, 'app'].map((project) => [project, { git: { remote: remoteOf(stack, project).directory } }]),
    ),
  });
  left = new TestNode(stack, 'left', [...ALL, 'lib', 'app', 'site'], { max_runs: 2 });
  right = new TestNode(stack, 'right', ALL, { max_runs: 2 });
  left.clone('lib').write({ '.context/PROGRESS.md': 'Status: done\n' });

  for (const project of [...ALL, 'lib', 'app', 'site']) {
    const meeting = MIDDLE.includes(project)
      ? `: > ${stack.machine.path(project)}; ${awaitFile(stack.machine.path('go'))}; `
      : '';
    stack.machine.teach(
      project,
      byPrompt([
        shell(`${meeting}echo wave >> work.txt; ${COMMIT}`),
        REPORT_DONE,
        { text: `Built ${project}.` },
      ]),
    );
  }
  await Promise.all([stack.startSupervisor(), left.start(), right.start()]);
  for (const node of ['left', 'right'])
    for (const project of ALL)
      await stack.api.environment(project, (check) => check.node === node && check.status === 'ready');
});
afterAll(() => stack.destroy());

async function runsOf(project: string) {
  return (await stack.api.read(pageOf(Run), 'GET', `/runs?project=${project}`)).items;
}

async function deps() {
  const { items } = await stack.api.read(depsCommand.result, 'GET', '/dependencies');
  return Object.fromEntries(items.map((item) => [item.project, item]));
}

function reaches(project: string, state: string, runs = 0) {
  return stack.api.until(`${project} to be ${state}`, async () => {
    // Counted first, or the state could be the one from before the last run began.
    const item = (await runsOf(project)).length >= runs ? (await deps())[project] : undefined;
    return item?.state === state && item;
  });
}

/** Each middle session waits in a tool call until the test lets it go, so all four are at work at once. */
async function wave(number: number, whileAllAreAtWork: () => Promise<void>) {
  const { machine, api } = stack;
  for (const file of ['go', ...MIDDLE]) rmSync(machine.path(file), { force: true });
  await api.start(ROOT, { node: number === 1 ? 'left' : 'right' });
  await api.until('the four middle projects', () =>
    MIDDLE.every((project) => existsSync(machine.path(project))),
  );
  await whileAllAreAtWork();
  machine.write('go', '');
  await reaches(TIP, 'current', number);
}

describe('the diamond', () => {
  test('runs in order, with the middle side by side on both nodes, and the tip once', async () => {
    await wave(1, async () => {
      expect((await deps())[TIP]).toMatchObject({ state: 'waiting', waitsFor: MIDDLE });
      expect((await stack.halctl('deps').finished()).stdout).toMatch(
        /^ai-os-interfaces +current[^]*├─ ai-os-l0 +running[^]*└─ ai-os-rom +waiting/m,
      );
    });

    const middle = (await Promise.all(MIDDLE.map(runsOf))).flat();
    expect(middle.map(({ node }) => node).toSorted()).toEqual(['left', 'left', 'right', 'right']);
    expect(await runsOf(TIP)).toMatchObject([{ state: 'done' }]);

    const steps = (await stack.api.events()).filter(
      ({ type, project }) => /^(project.published|run.started)$/.test(type) && ALL.includes(project ?? ''),
    );
    const kinds = steps.map(
      ({ type, project }) => `${MIDDLE.includes(project ?? '') ? 'middle' : project} ${type}`,
    );
    expect(kinds.filter((kind, index) => kind !== kinds[index - 1])).toEqual(
      [ROOT, 'middle', TIP].flatMap((name) => [`${name} run.started`, `${name} project.published`]),
    );
  });

  test("the tip's first prompt names each parent's commit, its summary and a fetch that works", async () => {
    const prompt = stack.machine.calls(TIP)[0]?.lastUserText;
    for (const project of MIDDLE) {
      const { commit = '', remote, ref } = (await deps())[project]?.milestone ?? {};
      expect(prompt).toContain(
        `${project}, at commit ${commit}\n  Summary: Built ${project}.\n  Fetch it with: git fetch ${remote} ${ref}`,
      );
      expect(remoteOf(stack, project).git('rev-parse', ref ?? '')).toBe(commit);
      expect(remoteOf(stack, project).git('rev-parse', 'main')).not.toBe(commit);
    }
    expect(remoteOf(stack, ROOT).git('rev-parse', 'main')).toBe((await runsOf(ROOT))[0]?.commit);
  });

  test('a second wave, begun on the other node and with the supervisor killed in it, starts the tip once more', async () => {
    const nodesBefore = (await Promise.all(MIDDLE.map(runsOf))).map(([run]) => run?.node);
    await wave(2, async () => {
      await stack.supervisor.stop('SIGKILL');
      await stack.startSupervisor();
    });

    expect(right.clone(ROOT).read('work.txt')).toBe('wave\nwave\n');
    expect((await Promise.all(MIDDLE.map(runsOf))).map(([run]) => run?.node)).toEqual(nodesBefore);
    for (const project of ALL)
      expect(await runsOf(project)).toMatchObject([{ state: 'done' }, { state: 'done' }]);
  });
});

describe('a clone that is behind', () => {
  test("fails a person's done, which neither holds the project nor moves its milestone", async () => {
    const before = (await deps())[ROOT];
    await setDoneByHand(stack, left, ROOT);
    await reaches(ROOT, 'current', 3);

    expect((await runsOf(ROOT))[0]).toMatchObject({
      state: 'failed',
      detail: expect.stringMatching(/This checkout is behind milestone \w+\..*work\.txt/),
    });
    expect((await deps())[ROOT]).toEqual(before);
    expect(left.clone(ROOT).read('work.txt')).toBe('wave\n');
  });

  test("starts nothing by pulling a milestone's committed done line", async () => {
    const [maker, clone] = [right.clone(ROOT), left.clone(ROOT)];
    rmSync(`${clone.directory}/.context/PROGRESS.md`);
    await seesWorkInProgress(stack, left, ROOT);
    maker.git('add', '--force', '.context/PROGRESS.md');
    maker.commit({});

    clone.git('pull', '--quiet', maker.directory, 'main');
    await stack.api.until(
      'the report',
      async () => (await stack.api.events({ project: ROOT, type: 'project.reported' }))[1],
    );
    await setTimeout(1500); // A run would have begun by then.
    expect(await runsOf(ROOT)).toHaveLength(3);
  });
});

describe('a chain', () => {
  test('a done that was there at first sight starts nothing, and a project that no node has is shown so', async () => {
    expect(await deps()).toMatchObject({
      lib: { state: 'current', milestone: { runId: null } },
      app: { state: 'idle' },
      elsewhere: { state: 'no_node' },
    });
    expect(await runsOf('app')).toEqual([]);
  });

  test('a parent whose verify fails holds its descendants, and still does once it is killed', async () => {
    left.clone('lib').commit({ broken: '' });
    const run = await stack.api.start('lib');
    await stack.api.reaches(run.id, 'waiting', 'check_failed');
    expect((await deps()).app).toMatchObject({ state: 'waiting', waitsFor: ['lib'] });

    await stack.api.steer('kill', run.id);
    expect((await deps()).lib).toMatchObject({
      state: 'held',
      runId: run.id,
      detail: expect.stringContaining('was killed'),
    });
    expect((await deps())[TIP]?.state).toBe('current');
    expect(await runsOf('app')).toEqual([]);
  });

  test("a person's done is checked too, and a rejected push is reported, holds the descendants and is never forced", async () => {
    const hook = `projects/app/.git/hooks/pre-receive`;
    stack.machine.write(hook, '#!/bin/sh\necho "closed for the holidays" >&2\nexit 1\n', 0o755);
    await setDoneByHand(stack, left, 'lib');
    await reaches('lib', 'held', 2);
    expect((await runsOf('lib'))[0]).toMatchObject({
      state: 'failed',
      reason: 'check_failed',
      sessionIds: [],
    });

    rmSync(`${left.clone('lib').directory}/broken`);
    left.clone('lib').git('commit', '--quiet', '--all', '--message', 'Mend it');
    await setDoneByHand(stack, left, 'lib');
    await stack.api.until('the alert', async () =>
      (await stack.api.status()).alerts.some(({ message }) => message.includes('closed for the holidays')),
    );
    expect(await deps()).toMatchObject({
      lib: { state: 'current' },
      app: { state: 'publishing' },
      site: { state: 'waiting' },
    });
    expect(stack.machine.calls('app')[0]?.lastUserText).toMatch(
      /Use the new lib[^]*The parser is finished[^]*not published/,
    );

    rmSync(stack.machine.path(hook));
    expect(await stack.halctl('publish', 'app').finished()).toMatchObject({ status: 0 });
    await reaches('site', 'current');
    expect((await stack.api.status()).alerts).toEqual([]);
  });
});

test('an edited graph takes effect at a restart, and repeats no work', async () => {
  const before = (await stack.api.events({ type: 'run.started' })).length;
  const edits = {
    site: { depends_on: ['app', TIP] },
    'ai-os-launcher': { depends_on: [ROOT] },
    [TIP]: { depends_on: MIDDLE.slice(1) },
  };
  await stack.supervisor.stop();
  await stack.startSupervisor({
    config: { dependencies: { ...DIAMOND, ...CHAINS, ...edits, 'ai-os-l0': { depends_on: ['site'] } } },
  });

  // Its new parent is newer than it is. The new parent of site is older than site.
  await reaches('ai-os-l0', 'current', 3);
  expect(
    (await stack.api.events({ type: 'run.started' })).slice(before).map(({ project }) => project),
  ).toEqual(['ai-os-l0']);
});

test('a cycle is refused as a path before anything starts', async () => {
  const dependencies = { a: { depends_on: ['b'] }, b: { depends_on: ['c'] }, c: { depends_on: ['a'] } };
  const supervisor = stack.machine.launch('hal-supervisor', [
    '--config',
    stack.supervisorConfig({ config: { dependencies } }),
  ]);
  expect(await supervisor.finished()).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('a -> b -> c -> a'),
  });
});

describe('a milestone that cannot be pushed', () => {
  const alerts = async () => (await stack.api.status()).alerts;

  test('holds its project if it has a secret, until a new run makes one without', async () => {
    // The run adds no secret, but a push would send a person's commit too.
    const clone = left.clone('app');
    clone.commit({ 'config.ini': `token = ${GITHUB_TOKEN}\n` });
    stack.machine.teach('app', byPrompt([REPORT_DONE]));
    await stack.api.start('app');

    expect((await reaches('app', 'held')).detail).toMatch(/config\.ini:1.*`halctl start app`/);
    expect(await alerts()).toMatchObject([{ hint: expect.stringContaining('changed files need a new one') }]);

    clone.git('reset', '--quiet', '--hard', 'HEAD^');
    await stack.api.start('app');
    await reaches('app', 'current');
    expect(await alerts()).toEqual([]);
  });

  test('names its node while that is offline, and holds its project once that is removed', async () => {
    stack.machine.write('projects/app/.git/hooks/pre-receive', '#!/bin/sh\nexit 1\n', 0o755);
    await stack.api.start('app');
    await stack.api.until('the alert', async () => (await alerts())[0]);
    await left.agent.stop();
    await stack.api.until('the node to be named', async () =>
      (await deps()).app?.detail?.includes('node left, which is offline'),
    );

    expect(await stack.halctl('node', 'remove', 'left', '--force').finished()).toMatchObject({ status: 0 });
    expect((await deps()).app).toMatchObject({
      state: 'held',
      detail: expect.stringMatching(/node left was removed.*`halctl start app --force`/),
    });
    expect(await alerts()).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('node left was removed') }),
    );
  });
});
