import { describe, expect, test } from '@jest/globals';
import { HalError } from '../../protocol/errors.js';
import { HAS_JQ, LACKS_JQ } from '../support/in-process/environments.js';
import { commitOf } from '../support/in-process/node.js';
import { MINUTES, SECONDS, TestSupervisor } from '../support/in-process/supervisor.js';

describe('a plan', () => {
  async function planned(...tasks: object[]) {
    const { hal, node } = await TestSupervisor.start();
    const { id } = await hal.give('plan run', {
      project: 'app',
      verify: 'npm test',
      tasks: tasks.map((task) => ({ prompt: 'Do it', ...task })),
    });
    const show = () => hal.give('plan show', { id });
    const runIds = async () => (await show()).tasks.map(({ runId }) => runId);
    async function passAlone(runId: string) {
      await node.endTurn(runId);
      await node.endJob(`verify-${runId}`);
    }
    return { hal, node, show, runIds, passAlone };
  }

  test('merges one task at a time, verifies each merge, and starts a task after its parents', async () => {
    const { node, show, runIds, passAlone } = await planned(
      { id: 'a' },
      { id: 'b' },
      { id: 'c', dependencies: ['a', 'b'] },
    );
    const [a, b] = await runIds();
    await passAlone(a);
    await passAlone(b);
    expect(node.got('plan.merge').map(({ args }) => args.runId)).toEqual([a]);

    await node.endJob('merge-');
    expect((await runIds())[2]).toBeNull();
    await node.endJob('merge-');
    await passAlone((await runIds())[2]);
    await node.endJob('merge-');
    expect([(await show()).state, node.got('plan.land').length]).toEqual(['done', 3]);
  });

  test('sends a conflict, or a merge that fails verify, back to its task, and lands neither', async () => {
    const { node, runIds, passAlone } = await planned({ id: 'a' });
    const [a] = await runIds();
    node.answers['plan.merge'] = () => ({ outcome: 'conflict', files: ['a.js'] });
    await passAlone(a);
    expect(node.promptsOf(a)[1]).toContain('a conflict in: a.js');

    delete node.answers['plan.merge'];
    await passAlone(a);
    await node.endJob('merge-', 1);
    expect(node.promptsOf(a)[2]).toContain('Your work passed by itself');
    expect(node.got('plan.land')).toEqual([]);
  });

  test("gives a paused task's turn to the next, and merges it anew afterwards", async () => {
    const { hal, node, show, runIds, passAlone } = await planned({ id: 'a' }, { id: 'b' });
    const [a, b] = await runIds();
    await passAlone(a);
    await passAlone(b);
    await hal.give('halt');
    await hal.give('pause', { target: a });
    await hal.give('release');
    await node.endJob('merge-');
    expect([await hal.stateOf(a), await hal.stateOf(b)]).toEqual(['paused: requested', 'done']);

    await hal.give('resume', { target: a });
    await hal.restart();
    await node.endJob('merge-', null);
    await node.endJob('merge-');
    expect((await show()).state).toBe('done');
  });

  test('merges again when a person has moved its branch meanwhile', async () => {
    const { node, show, runIds, passAlone } = await planned({ id: 'a' });
    await passAlone((await runIds())[0]);
    node.answers['plan.land'] = () => ({ landed: false });
    node.amend('plan.merge', { commit: commitOf('second merge') });
    await node.endJob('merge-');
    delete node.answers['plan.land'];
    await node.endJob('merge-');
    expect([(await show()).state, node.got('plan.land').at(-1)?.args.commit]).toEqual([
      'done',
      commitOf('second merge'),
    ]);
  });

  test('tells a task of a conflict after a person has accepted its work', async () => {
    const config = { projects: { app: { review: ['validator'] } }, auto_intervention: { check_retries: 1 } };
    const { hal, node } = await TestSupervisor.start(config);
    const tasks = [{ id: 'a', prompt: 'Do it' }];
    const { id } = await hal.give('plan run', { project: 'app', verify: 'npm test', tasks });
    const [{ runId }] = (await hal.give('plan show', { id })).tasks;
    for (let failures = 0; failures < 2; failures++) {
      await node.endTurn(runId);
      while (node.jobs.size > 0) await node.endJob('verify-', 1);
    }
    node.answers['plan.merge'] = () => ({ outcome: 'conflict', files: ['a.js'] });
    await hal.give('approve', { id: (await hal.approvals())[0].id });
    expect(node.promptsOf(runId).at(-1)).toContain('a conflict in: a.js');
  });

  test.each([
    ['approve', 'done'],
    ['deny', 'working'],
  ])('asks before it merges a task that has weakened its checks: %s', async (command, state) => {
    const { hal, node, runIds, passAlone } = await planned({ id: 'a' });
    const [a] = await runIds();
    node.amend('result.commit', { changedChecks: ['test/a.js'] });
    node.amend('plan.merge', { needsVerify: false });
    await passAlone(a);
    await node.endJob('verify-original', 1);
    expect(await hal.stateOf(a)).toBe('waiting: approval');

    await hal.give(command, { id: (await hal.approvals())[0].id });
    expect((await hal.run(a)).state).toBe(state);
  });
});

describe('dependencies', () => {
  const DIAMOND = {
    left: { depends_on: ['base'] },
    right: { depends_on: ['base'] },
    tip: { depends_on: ['left', 'right'] },
  };

  async function diamond(projects: object = {}) {
    const { hal, node } = await TestSupervisor.start(
      { dependencies: DIAMOND, projects },
      { projects: ['base', 'left', 'right', 'tip'] },
    );
    const live = async () =>
      (await hal.give('runs')).items.filter(({ endedAt }) => endedAt === null).toReversed();
    const liveProjects = async () => (await live()).map(({ project }) => project);
    async function finish(project: string) {
      await node.endTurn((await live()).find((run) => run.project === project).id);
    }
    return { hal, node, liveProjects, finish };
  }

  test('start each project once, when all its parents are current', async () => {
    const { hal, liveProjects, finish } = await diamond();
    await hal.startRun({ project: 'base' });
    await finish('base');
    expect(await liveProjects()).toEqual(['left', 'right']);
    await finish('left');
    await hal.restart();
    expect(await liveProjects()).toEqual(['right']);
    await finish('right');
    await finish('tip');
    expect((await hal.give('runs')).items).toHaveLength(4);
  });

  test('wait for a milestone to be pushed, which is tried again every five minutes', async () => {
    const { hal, node, liveProjects, finish } = await diamond({ base: { publish: 'refs' } });
    node.answers['milestone.publish'] = () => {
      throw new HalError('push_failed', 'The remote is down.');
    };
    await hal.startRun({ project: 'base' });
    await finish('base');
    expect([await liveProjects(), await hal.alerts()]).toMatchObject([[], [{ cause: 'publish/base' }]]);

    await hal.restart();
    await hal.pass(30 * MINUTES);
    expect(await hal.alerts()).toHaveLength(1);

    delete node.answers['milestone.publish'];
    await hal.pass(5 * MINUTES);
    expect([await liveProjects(), await hal.alerts()]).toEqual([['left', 'right'], []]);
  });

  test('ask a person before they build on a milestone that has weakened its checks', async () => {
    const { hal, node, liveProjects, finish } = await diamond({ base: { publish: 'refs' } });
    node.amend('result.commit', { changedChecks: ['test/a.js'] });
    await hal.startRun({ project: 'base', verify: 'npm test' });
    await finish('base');
    await node.endJob('verify-');
    await node.endJob('verify-original', 1);
    expect([await liveProjects(), node.got('milestone.publish')]).toEqual([[], []]);

    await hal.give('approve', { id: (await hal.approvals())[0].id });
    expect(await liveProjects()).toEqual(['left', 'right']);
  });

  test.each([
    [{ isKnown: false }, ['left', 'right']],
    [{ isKnown: true }, []],
  ])("check a person's own done, unless git has only brought it: %j", async (answer, started) => {
    const { hal, node, liveProjects } = await diamond();
    node.answers['milestone.recognize'] = () => answer;
    const commit = commitOf('by hand');
    const done = { baseline: false, commit, branch: 'main', committedIn: [commit], summary: 'By hand' };
    await node.tell(undefined, 'project.reported', done, { project: 'base' });
    await hal.pass(SECONDS);
    expect(await liveProjects()).toEqual(started);
  });
});

describe('delegation', () => {
  async function delegated() {
    const { hal, node } = await TestSupervisor.start({}, { hello: { maxRuns: 1 } });
    const id = await hal.startRun({ role: 'coordinator' });
    await node.callTool(id, 'hal_delegate', { role: 'researcher', task: 'Read the parser' });
    await node.endTurn(id, 'in_progress');
    const [child] = await hal.childrenOf(id);
    return { hal, node, id, child: child.id };
  }

  test('lends the slot of a parent that waits, and wakes it with the result', async () => {
    const { hal, node, id, child } = await delegated();
    expect([await hal.stateOf(id), node.isBusy(child)]).toEqual(['working: delegating', true]);
    await node.endTurn(child);
    expect(node.promptsOf(id)[1]).toContain(`Run ${child} (researcher)`);
  });

  test("to another node waits for the parent's files, and starts one run however often the call is told", async () => {
    const { hal, node } = await TestSupervisor.start({ projects: { app: { publish: 'refs' } } });
    const id = await hal.startRun({ role: 'coordinator' });
    const other = await hal.addNode('other');
    const call = {
      callId: 'c1',
      tool: 'hal_delegate',
      args: { role: 'builder', task: 'Build it', node: 'other' },
    };
    await hal.temporal.setReachable(false);
    await node.tell(id, 'tool.called', call);
    await hal.temporal.setReachable(true);
    await hal.restart();
    await node.tell(id, 'tool.called', call);

    expect(await hal.childrenOf(id)).toMatchObject([{ node: 'other', origin: { kind: 'delegation' } }]);
    expect(other.got('run.begin')).toMatchObject([
      { args: { checkout: { lent: { commit: commitOf('files') } } } },
    ]);
    expect(node.got('tool.answer').map(({ args }) => args.answer.ok)).toEqual([true, true]);
  });

  test('tells the parent if the node cannot make the lost records of its child again', async () => {
    const { hal, node, id, child } = await delegated();
    node.answers['run.repair'] = ({ runId }) => {
      if (runId === child) throw new HalError('permission_denied', 'runs/ belongs to root.');
      return {};
    };
    await node.disconnect();
    node.hello = { open: [] };
    await node.connect();
    expect(await hal.stateOf(child)).toBe('failed: step_failed');
    expect(node.promptsOf(id)[1]).toContain('runs/ belongs to root.');
    expect(hal.errors.splice(0)).toEqual([expect.stringContaining('refused run.repair')]);
  });

  test('pauses, resumes and kills the children with their parent', async () => {
    const { hal, node, id, child } = await delegated();
    await hal.give('pause', { target: id });
    expect(await hal.stateOf(child)).toBe('paused: requested');
    await hal.give('resume', { target: id });
    expect(node.isBusy(child)).toBe(true);
    await hal.give('kill', { target: id });
    expect(await hal.stateOf(child)).toBe('killed');
  });
});

describe('provisioning', () => {
  async function lacking() {
    const { hal, node } = await TestSupervisor.start({}, { manifest: { app: {} } });
    node.environment = LACKS_JQ;
    await hal.give('env check');
    const id = await hal.startRun();
    const [approval] = await hal.approvals();
    expect(await hal.run(id)).toMatchObject({ reason: 'environment', approvalIds: [approval.id] });
    return { hal, node, id, approval };
  }

  test('installs only what an admin has approved, once, and then lets the run start', async () => {
    const { hal, node, id, approval } = await lacking();
    expect(node.got('environment.install')).toEqual([]);
    await hal.give('approve', { id: approval.id });
    await hal.restart();
    node.environment = HAS_JQ;
    await node.endJob('');

    expect([node.isBusy(id), node.got('environment.install').length]).toEqual([true, 1]);
    expect(hal.temporal.ofType('provision')).toMatchObject([{ status: 'completed' }]);
  });

  test('takes no signal for an approval', async () => {
    const { hal, node } = await lacking();
    hal.temporal.ofType('provision')[0]?.signal('approve', { by: 'mallory' });
    await hal.pass(SECONDS);
    expect(node.got('environment.install')).toEqual([]);
  });

  test('starts the run within a minute of a person mending the node by hand', async () => {
    const { hal, node, id, approval } = await lacking();
    await hal.give('deny', { id: approval.id });
    node.environment = HAS_JQ;
    await hal.pass(MINUTES);
    expect(node.isBusy(id)).toBe(true);
  });
});
