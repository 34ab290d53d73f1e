import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { ModelCall, Step } from '../../demo/model/index.js';
import { packageFile } from '../../platform/paths.js';
import { Plan } from '../../protocol/records/plans.js';
import { awaitFile, byPrompt, COMMIT, REPORT_DONE, shell } from '../support/model.js';
import { remoteOf, TestNode } from '../support/nodes.js';
import { Stack } from '../support/stack.js';

let stack: Stack;
let node: TestNode;

/** The turns of the session whose first prompt holds `<name>`. */
const scripts = new Map<string, Step[][]>();

function nameIn({ userTexts }: ModelCall) {
  return /<([\w-]+)>/.exec(userTexts[0] ?? '')?.[1] ?? '';
}

function doing(command: string, summary = 'Finished.'): Step[] {
  return [shell(command), REPORT_DONE, { text: summary }];
}

function callsOf(name: string) {
  return stack.machine.calls('app').filter((call) => nameIn(call) === name);
}

beforeAll(async () => {
  const app = { setup: 'mkdir deps && echo prepared > deps/tool', verify: 'test -e deps/tool' };
  stack = await Stack.prepare({ projects: { app, unprepared: { setup: 'echo no registry; exit 7' } } });
  remoteOf(stack, 'app', {
    'list.txt': 'first\n',
    '.gitignore': 'deps/\n*.local\n',
    '.context/PROGRESS.md': 'Status: in_progress\n\nThe main branch.\n',
    '.context/CURRENT_TASK.md': 'Status: in_progress\n',
    '.context/DECISIONS.md': '',
  });
  stack.machine.writeJson('env-manifest.json', {
    projects: { app: { agent_config: { required_docs: ['API.md'] } } },
  });
  stack.machine.write('templates/docs/API.md', 'The API.\n');
  node = new TestNode(stack, 'solo', ['app', 'unprepared'], { max_runs: 3 });
  stack.machine.teach('app', (call) => byPrompt(...(scripts.get(nameIn(call)) ?? []))(call));
  await Promise.all([stack.startSupervisor(), node.start()]);
});
afterAll(() => stack.destroy());

const task = (id: string, ...dependencies: string[]) => ({ id, prompt: `Do <${id}>.`, dependencies });
const gate = (name: string) => awaitFile(stack.machine.path(name));

function post(tasks: object[], settings: object = {}) {
  return stack.api.read(Plan, 'POST', '/plans', { project: 'app', tasks, ...settings });
}

function planWhere(id: string, matches: (states: Record<string, string>, plan: Plan) => boolean) {
  return stack.api.until(`plan ${id}`, async () => {
    const plan = await stack.api.read(Plan, 'GET', `/plans/${id}`);
    return matches(Object.fromEntries(plan.tasks.map((each) => [each.id, each.state])), plan) && plan;
  });
}

function worktreeEvent(runId: string | null | undefined, type: string) {
  return stack.api.logged(runId ?? '', `worktree.${type}`);
}

test("a plan with a merge conflict ends with both changes, and leaves the user's branch alone", async () => {
  const clone = node.clone('app');
  const head = clone.git('rev-parse', 'HEAD');
  const resolving = [shell(`sed -i '/^[<=>]\\{7\\}/d' list.txt && ${COMMIT}`), REPORT_DONE];
  const meet = (own: string, other: string) => `: > ${stack.machine.path(own)}; ${gate(other)}`;
  scripts.set('apples', [
    doing(`${meet('apples', 'pears')}; echo apples >> list.txt; ${COMMIT}`, 'Added apples.'),
    resolving,
  ]);
  scripts.set('pears', [
    doing(`${meet('pears', 'apples')}; echo pears >> list.txt`, 'Added pears.'),
    resolving,
  ]);
  scripts.set('count', [doing('cat docs/API.md list.txt | wc -l > count.txt')]);
  const yaml = [
    'project: app',
    'tasks:',
    ...['apples', 'pears'].map((id) => `  - { id: ${id}, prompt: Do <${id}>. }`),
    '  - id: count',
    '    prompt: Do <count>.',
    '    dependencies: [apples, pears]',
  ];

  const { status, stdout } = await stack
    .halctl('plan', 'run', stack.machine.write('plan.yaml', yaml.join('\n')), '--wait')
    .finished();
  expect(stdout).toMatch(/apples +working[^]*count +done[^]*done, 3 of 3 done/);
  expect(status).toBe(0);

  const plan = await planWhere(/plan (\w+)/.exec(stdout)?.[1] ?? '', () => true);
  expect(clone.git('show', `${plan.branch}:list.txt`).split('\n').toSorted()).toEqual([
    'apples',
    'first',
    'pears',
  ]);
  expect(clone.git('show', `${plan.branch}:count.txt`)).toBe('4');
  expect(clone.git('show', `${plan.branch}:.context/PROGRESS.md`)).toContain('The main branch.');
  expect(
    ['apples', 'pears']
      .flatMap(callsOf)
      .filter((call) => call.toolResults === 0 && /conflict in: list.txt/.test(call.lastUserText)),
  ).toHaveLength(1);
  expect(callsOf('count')[0]?.lastUserText).toMatch(/- apples: \w[^]*- pears: \w/);

  expect([clone.git('rev-parse', 'HEAD'), clone.git('status', '--porcelain')]).toEqual([head, '']);
  for (const { runId } of plan.tasks) await worktreeEvent(runId, 'removed');
  expect(clone.git('branch', '--format=%(refname:short)').split('\n')).toEqual([plan.branch, 'main']);
  expect(await stack.api.events({ type: 'project.milestone' })).toEqual([]);
});

test("a script in a worktree emits for that worktree's project", async () => {
  scripts.set('telling', [doing('true')]);
  const verify = `${process.execPath} ${packageFile('dist/halctl.js')} emit custom.checked --config ${stack.machine.path('solo/agent.config.json')}`;
  await stack.api.reaches(
    (await stack.api.start('app', { goal: 'Do <telling>.', worktree: true, verify })).id,
    'done',
  );
  expect(await stack.api.events({ type: 'custom.checked' })).toMatchObject([{ project: 'app' }]);
});

test('a verify that fails only after the merge goes back to the task, and never reaches the branch', async () => {
  scripts.set('salt', [doing('touch salt')]);
  scripts.set('sugar', [doing(`${gate('salted')}; touch sugar`), doing('git mv sugar honey')]);
  const { id, branch } = await post([task('salt'), task('sugar')], { verify: '! ls salt sugar' });
  await planWhere(id, ({ salt }) => salt === 'done');
  stack.machine.write('salted', '');

  expect((await planWhere(id, (_, { state }) => state !== 'running')).state).toBe('done');
  expect(callsOf('sugar').at(-1)?.lastUserText).toMatch(
    /merged the other tasks' work[^]*exited with status 1/,
  );
  const onBranch = node
    .clone('app')
    .git('log', '--first-parent', '-m', '--name-only', '--format=', `main..${branch}`);
  expect(onBranch.split('\n').filter(Boolean)).toEqual(['honey', 'salt']);
});

test('a task starts when its own parents are done; a killed one skips only its descendants, and retry reruns only those', async () => {
  scripts.set('slow', [doing(`echo half > slow.txt; ${gate('speed-up')}`)]);
  for (const name of ['quick', 'after-quick', 'after-slow']) scripts.set(name, [doing(`touch ${name}.txt`)]);
  const { id, branch } = await post([
    task('slow'),
    task('quick'),
    task('after-quick', 'quick'),
    task('after-slow', 'slow'),
  ]);

  const midway = await planWhere(id, (states) => states['after-quick'] === 'done');
  expect(midway.tasks.map(({ state }) => state)).toEqual(['running', 'done', 'done', 'pending']);
  await stack.supervisor.stop('SIGKILL');
  await stack.startSupervisor();
  await stack.api.steer('kill', midway.tasks[0]?.runId ?? '');
  const failed = await planWhere(id, (_, { state }) => state === 'failed');
  expect(failed.tasks.map(({ state }) => state)).toEqual(['killed', 'done', 'done', 'skipped']);

  const { data } = await worktreeEvent(failed.tasks[0]?.runId, 'kept');
  expect(readFileSync(`${String(data.directory)}/slow.txt`, 'utf8')).toBe('half\n');

  stack.machine.write('speed-up', '');
  const retried = Plan.parse(
    JSON.parse((await stack.halctl('plan', 'retry', id, '--wait', '--json').finished()).stdout),
  );
  expect(retried.state).toBe('done');
  expect(retried.tasks.map(({ runId }, index) => runId === failed.tasks[index]?.runId)).toEqual([
    false,
    true,
    true,
    false,
  ]);
  expect(node.clone('app').git('diff', '--name-only', 'main', branch).split('\n')).toEqual([
    'after-quick.txt',
    'after-slow.txt',
    'quick.txt',
    'slow.txt',
  ]);
});

test('tasks beyond max_runs are queued, a paused one frees its slot, and cancel ends them all', async () => {
  scripts.set('stuck', [doing(gate('never'))]);
  const tasks = [1, 2, 3, 4].map((number) => ({ id: number, prompt: 'Do <stuck>.' }));
  const { id } = await post([...tasks, task('last', '1')]);
  const reasons = (plan: Plan) =>
    plan.tasks
      .slice(0, 4)
      .map(({ runState, reason }) => reason ?? runState)
      .join();
  const full = await planWhere(id, (_, plan) => reasons(plan) === 'working,working,working,no_slot');

  const first = full.tasks[0]?.runId ?? '';
  await stack.api.logged(first, 'session.busy');
  await stack.api.steer('pause', first);
  await stack.api.logged(first, 'session.idle');
  expect(await stack.api.steer('resume', first)).toMatchObject({ state: 'working', reason: 'no_slot' });
  await planWhere(id, (_, plan) => reasons(plan) === 'no_slot,working,working,working');
  expect(await stack.api.call('POST', '/sessions/app/pause')).toMatchObject({
    status: 409,
    body: { error: { message: expect.stringContaining(first) } },
  });

  expect((await stack.halctl('plan', 'cancel', id).finished()).stdout).toContain('cancelled');
  expect((await planWhere(id, () => true)).tasks.map(({ state }) => state)).toEqual([
    'killed',
    'killed',
    'killed',
    'killed',
    'skipped',
  ]);
});

test('runs in worktrees work side by side with one in the project, and --queue lines up behind that', async () => {
  const { api, machine } = stack;
  scripts.set('own', [doing(`${gate('finish-own')}; echo own >> order.txt`)]);
  scripts.set('queued', [doing('echo queued >> order.txt')]);
  scripts.set('side', [doing(`touch side.txt; ${COMMIT}`)]);
  scripts.set('private', [doing('echo mine > notes.local')]);
  const own = await api.start('app', { goal: '<own>', verify: 'true' });
  const queued = await api.start('app', { goal: '<queued>', verify: 'true', queue: true });
  expect(queued).toMatchObject({ state: 'queued', reason: 'project_busy' });

  const started = await Promise.all(
    ['<side>', '<private>'].map((goal) => api.start('app', { goal, worktree: true })),
  );
  const [side, withIgnored] = await Promise.all(started.map(({ id }) => api.reaches(id, 'done')));
  expect((await worktreeEvent(side?.id, 'kept')).data.why).toContain('not merged');
  expect((await worktreeEvent(withIgnored?.id, 'kept')).data.why).toContain('notes.local');
  expect((await stack.halctl('diff', side?.id ?? '').finished()).stdout).toContain('side.txt');

  node.clone('app').git('branch', 'reviewed', side?.branch ?? '');
  machine.write('finish-own', '');
  await Promise.all([own, queued].map(({ id }) => api.reaches(id, 'done')));
  expect(node.clone('app').read('order.txt')).toBe('own\nqueued\n');
  await worktreeEvent(side?.id, 'removed');
  expect([side, withIgnored].map((run) => existsSync(run?.worktree ?? ''))).toEqual([false, true]);
  expect((await stack.halctl('transcript', side?.id ?? '').finished()).stdout).toContain('touch side.txt');
});

test('a setup that fails holds the run with its output', async () => {
  const { id } = await stack.api.start('unprepared', { worktree: true });
  expect((await stack.api.reaches(id, 'waiting', 'blocked')).detail).toContain(
    'exited with status 7: no registry',
  );
  await stack.api.steer('kill', id);
});

test.each([
  [[task('a', 'b'), task('b', 'c'), task('c', 'a')], 'cycle: a -> b -> c -> a'],
  [[task('a'), task('b', 'aa')], '"b" depends on "aa", which is no task'],
  [[task('a'), task('a')], 'the id "a" twice'],
  [Array.from({ length: 1001 }, (_, index) => task(`t${index}`)), 'at most 1000'],
])('bad plan %# is refused before anything starts', async (tasks, message) => {
  const before = await stack.api.events({ type: 'plan.started' });
  const file = stack.machine.writeJson('bad.json', { project: 'app', tasks });

  expect(await stack.halctl('plan', 'run', file).finished()).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
  expect(await stack.api.call('POST', '/plans', { project: 'app', tasks })).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining(message) } },
  });
  expect(await stack.api.events({ type: 'plan.started' })).toEqual(before);
});

test("a plan's work keeps its node from being removed until it is pushed, also once its branch is deleted", async () => {
  const clone = node.clone('app');
  scripts.set('local', [doing('touch local.txt')]);
  const { id, branch } = await post([task('local')]);
  await planWhere(id, (_, { state }) => state === 'done');
  const refusal = async () => (await stack.halctl('node', 'remove', 'solo').finished()).stderr;

  clone.git('branch', '--move', branch, 'accepted');
  expect(await refusal()).toContain(`the work of plan ${id}`);
  clone.git('push', '--quiet', 'origin', 'accepted');
  expect(await refusal()).toMatch(new RegExp(`^Only node solo has (?![^]*${id})`));
});

test('a drained node finishes its running plan, which drain names, and takes no new one', async () => {
  scripts.set('before', [doing(gate('drained'))]);
  scripts.set('after', [doing('true')]);
  const { id } = await post([task('before'), task('after', 'before')]);

  expect(await stack.halctl('node', 'drain', 'solo').finished()).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`Plan ${id} goes on`),
  });
  expect(await stack.api.call('POST', '/plans', { project: 'app', tasks: [task('new')] })).toMatchObject({
    status: 409,
    body: { error: { message: 'Node solo is draining.' } },
  });
  stack.machine.write('drained', '');
  await planWhere(id, (_, { state }) => state === 'done');
});
