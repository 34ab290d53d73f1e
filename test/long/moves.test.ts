import { rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import Database from 'better-sqlite3';
import { identify } from '../../platform/processes.js';
import { FakeNode } from '../support/fake-node.js';
import {
  byPrompt,
  bySession,
  COMMIT,
  isHandoverPrompt,
  REPORT_DONE,
  shell,
  type Behaviour,
} from '../support/model.js';
import { TestNode } from '../support/nodes.js';
import { Stack } from '../support/stack.js';

let stack: Stack;
let old: TestNode;
let fresh: TestNode;

beforeAll(async () => {
  const patient = { resume_on_idle: { idle_threshold_minutes: 60 }, handover: { max_wait_sec: 0.5 } };
  stack = await Stack.prepare({
    projects: { behind: { publish: 'refs' } },
    config: { auto_intervention: patient },
  });
  const shared = ['app', 'behind', 'stranded', 'drained'];
  old = new TestNode(stack, 'old', [...shared, 'lonely']);
  fresh = new TestNode(stack, 'fresh', shared);
  await Promise.all([stack.startSupervisor(), old.start(), fresh.start()]);
});
afterAll(() => stack.destroy());

const halctl = (...args: string[]) => stack.halctl(...args).finished();

/** Does its work and stops, and writes its notes when it is asked to. */
function working(command: string): Behaviour {
  return (call) =>
    byPrompt([shell(isHandoverPrompt(call) ? 'echo "Next: the cherry." >> .context/PROGRESS.md' : command)])(
      call,
    );
}

test('a run moves to another node and back with its commits, uncommitted work and notes, but not with a secret', async () => {
  const { api, machine } = stack;
  machine.teach(
    'app',
    bySession(
      working(`echo one > committed.txt; ${COMMIT}; echo two > loose.txt; rm README.md; echo A=1 > .env`),
      working('echo three >> loose.txt'),
      byPrompt([REPORT_DONE]),
    ),
  );
  const { id } = await api.start('app', { node: 'old', verify: 'grep three loose.txt' });
  await api.logged(id, 'session.idle');

  expect(await halctl('restart', 'app', '--node', 'fresh')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/look like secrets.*: \.env\./),
  });
  expect(machine.repository('app').git('for-each-ref', 'refs/hal')).toBe('');
  old.clone('app').write({ '.git/info/exclude': '.env\n/.context/\n' });

  expect(await halctl('restart', 'app', '--node', 'fresh')).toMatchObject({ status: 0 });
  await api.until('work on the new node', () => fresh.clone('app').read('loose.txt') === 'two\nthree\n');
  expect(await api.run(id)).toMatchObject({ node: 'fresh' });
  expect(fresh.clone('app').git('rev-parse', 'HEAD')).toBe(old.clone('app').git('rev-parse', 'HEAD'));
  expect(fresh.clone('app').git('status', '--porcelain')).toBe('D README.md\n?? loose.txt');
  expect(fresh.clone('app').has('.env')).toBe(false);
  expect(machine.calls('app').at(-1)?.userTexts[0]).toContain('Next: the cherry.');
  expect((await halctl('diff', 'app')).stdout).toMatch(/committed.txt[^]*\+three/);

  await api.steer('restart', id, { node: 'old' });
  await stack.supervisor.stop('SIGKILL');
  await stack.startSupervisor();
  expect(await api.reaches(id, 'done')).toMatchObject({
    node: 'old',
    verified: true,
    sessionIds: [expect.any(String), expect.any(String), expect.any(String)],
  });
  expect((await api.status(id)).sessions.map(({ node }) => node)).toEqual(['old', 'fresh', 'old']);
});

test('a node that cannot fast-forward to the latest milestone says why, and does so once that is mended', async () => {
  const { api, machine } = stack;
  machine.teach('behind', byPrompt([shell(`echo line >> work.txt; ${COMMIT}`), REPORT_DONE]));
  await api.reaches((await api.start('behind', { node: 'old' })).id, 'done');
  await api.until(
    'the push',
    async () => (await api.events({ project: 'behind', type: 'project.published' }))[0],
  );

  fresh.clone('behind').write({ 'draft.txt': 'A person was here.\n' });
  const { id } = await api.start('behind', { node: 'fresh', inPlace: true });
  expect((await api.reaches(id, 'waiting', 'blocked')).detail).toMatch(
    /cannot fast-forward.*has uncommitted changes/,
  );

  rmSync(`${fresh.clone('behind').directory}/draft.txt`);
  await api.steer('resume', id);
  await api.reaches(id, 'done');
  expect(fresh.clone('behind').read('work.txt')).toBe('line\nline\n');
});

test('a node that a move never reached does not count as having worked last', async () => {
  const { api, machine } = stack;
  machine.teach('behind', working('true'));
  const { id } = await api.start('behind');
  await api.logged(id, 'session.idle');

  old.clone('behind').write({ 'draft.txt': 'A person was here.\n' });
  await api.steer('restart', id, { node: 'old' });
  expect(await api.reaches(id, 'waiting', 'blocked')).toMatchObject({ node: 'old' });
  await api.steer('kill', id);

  const next = await api.start('behind');
  expect(next.node).toBe('fresh');
  await api.steer('kill', next.id);
});

test('--force moves a run off an unreachable node, says what is left, and its session is stopped when the node returns', async () => {
  const { api, machine } = stack;
  machine.teach('stranded', bySession(working('echo $$ > pid; exec sleep 600'), byPrompt([REPORT_DONE])));
  const { id } = await api.start('stranded', { node: 'old' });
  const pid = await api.until('the command', () => old.clone('stranded').pidIn('pid'));
  await old.agent.stop('SIGKILL');

  const leftBehind = `uncommitted changes and notes since it began, in ${old.clone('stranded').directory}`;
  expect(await halctl('restart', id, '--node', 'fresh')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(leftBehind),
  });
  expect(await halctl('restart', id, '--node', 'fresh', '--force')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(leftBehind),
  });
  expect(await api.reaches(id, 'done')).toMatchObject({ node: 'fresh' });
  expect(identify(pid)).toBeDefined();

  await old.start();
  await api.until('the old session to be stopped', async () =>
    (await api.status(id)).sessions.every(({ status }) => status === 'ended'),
  );
  expect(identify(pid)).toBeUndefined();
  expect(old.clone('stranded').has('pid')).toBe(true);
});

test('a drained node hands its runs on and takes no new ones, and is removed only once its work is elsewhere', async () => {
  const { api, machine } = stack;
  machine.teach('drained', bySession(working('echo kept > loose.txt'), byPrompt([REPORT_DONE])));
  machine.teach('lonely', byPrompt([shell(`touch work.txt; ${COMMIT}`)], [REPORT_DONE]));
  const [moving, staying] = [await api.start('drained', { node: 'old' }), await api.start('lonely')];
  await Promise.all([moving, staying].map(({ id }) => api.logged(id, 'session.idle')));

  expect(await halctl('node', 'drain', 'old')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/drained.*moves to fresh[^]*lonely.*It stays/),
  });
  expect(await api.reaches(moving.id, 'done')).toMatchObject({ node: 'fresh' });
  expect(fresh.clone('drained').read('loose.txt')).toBe('kept\n');
  expect((await halctl('node', 'remove', 'old')).stderr).toContain(`the live run ${staying.id}`);
  await api.steer('resume', staying.id);
  await api.reaches(staying.id, 'done');

  const refused = await api.start('lonely');
  expect(refused).toMatchObject({ state: 'queued', reason: 'no_node' });
  await api.steer('kill', refused.id);

  expect(await halctl('node', 'remove', 'old')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/milestone \w+ of app.*milestone \w+ of lonely/),
  });
  await halctl('publish', 'app');
  old.clone('lonely').git('push', '--quiet');
  expect(await halctl('node', 'remove', 'old')).toMatchObject({ status: 0 });
  expect((await api.nodes()).map(({ name }) => name)).toEqual(['fresh']);

  await old.agent.says(/was removed/);
  await old.agent.stop();
  await old.start();
  expect(await old.agent.finished()).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('was removed'),
  });
});

test('a node that is removed by force stops its sessions before it is disconnected', async () => {
  stack.machine.teach('stranded', working('echo $$ > pid; exec sleep 600'));
  await stack.api.start('stranded');
  const pid = await stack.api.until('the command', () => fresh.clone('stranded').pidIn('pid'));

  expect(await halctl('node', 'remove', 'fresh', '--force')).toMatchObject({ status: 0 });
  await fresh.agent.says(/was removed/);
  expect(identify(pid)).toBeUndefined();
});

test('a node that is removed while it is away is owed nothing more, and its runs keep its name', async () => {
  const { api, machine } = stack;
  const node = (await FakeNode.connect(api)).hello('gone-id', 'gone', ['abandoned']);
  await node.receives('welcome');
  node.socket.close();
  await node.closed;
  const { id } = await api.start('abandoned');

  expect(await halctl('node', 'remove', 'gone', '--force')).toMatchObject({ status: 0 });
  expect(await api.run(id)).toMatchObject({ state: 'killed', node: 'gone' });
  const database = new Database(machine.path('hal/supervisor/hal.db'), { readonly: true });
  const owed = database
    .prepare("SELECT count(*) FROM outbox WHERE destination LIKE 'node/gone-id/%'")
    .pluck();
  await api.until('its requests to be dropped', () => owed.get() === 0).finally(() => database.close());
});
