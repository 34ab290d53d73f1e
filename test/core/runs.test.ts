import { describe, expect, test } from '@jest/globals';
import { MINUTES, SECONDS, TestSupervisor } from '../support/in-process/supervisor.js';

describe('a run', () => {
  test('is done and verified once its command passes on its commit', async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun({ verify: 'npm test' });
    expect(node.promptsOf(id)).toEqual([expect.stringContaining('Add a feature')]);

    await node.endTurn(id);
    expect(await hal.stateOf(id)).toBe('verifying');
    await node.endJob('verify-');

    const [{ args }] = node.got('result.verify');
    expect(await hal.run(id)).toMatchObject({ state: 'done', verified: true, commit: args.commit });
    expect(node.got('run.end')).toHaveLength(1);
    expect((await hal.workflowOf(id)).status).toBe('completed');
  });

  test('goes on where it was after a restart, and repeats no request', async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun({ verify: 'npm test' });
    await hal.restart(() => node.endTurn(id));
    await hal.restart(() => node.endJob('verify-'));

    expect(await hal.stateOf(id)).toBe('done');
    expect(node.promptsOf(id)).toHaveLength(1);
    expect(node.got('result.verify')).toHaveLength(1);
  });

  test('waits for a node that is away, and no time passes for it', async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun();
    await node.disconnect();
    await hal.give('inject', { target: id, message: 'Use tabs' });
    await hal.pass(30 * MINUTES);
    expect(await hal.stateOf(id)).toBe('working: node_offline');

    await node.connect();
    expect(node.promptsOf(id).slice(1)).toEqual(['Use tabs']);
    expect(await hal.alerts()).toEqual([]);
  });

  test('whose step waits for its node raises no alert', async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun();
    node.answers['result.commit'] = () => void node.disconnect();
    await node.endTurn(id);
    await hal.pass(30 * MINUTES);
    expect([await hal.stateOf(id), await hal.alerts()]).toEqual(['verifying: node_offline', []]);
  });

  test('is not done while a message is still to reach its session', async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun({ verify: 'npm test' });
    await node.endTurn(id);
    await hal.give('inject', { target: id, message: 'Also handle null' });

    expect(await hal.stateOf(id)).toBe('working');
    expect([...node.jobs]).toEqual([]);
    await node.endTurn(id);
    await node.endJob('verify-');
    expect(await hal.stateOf(id)).toBe('done');
  });

  test('in a worktree waits for its setup, which is run again if it is lost', async () => {
    const { hal, node } = await TestSupervisor.start({ projects: { app: { setup: 'npm ci' } } });
    const id = await hal.startRun({ worktree: true });
    await node.endJob('setup-', null);
    await node.endJob('setup-', 1);
    expect(await hal.run(id)).toMatchObject({ state: 'waiting', detail: expect.stringContaining('npm ci') });
    expect(node.promptsOf(id)).toEqual([]);

    await hal.give('resume', { target: id });
    await node.endJob('setup-');
    expect(node.promptsOf(id)).toHaveLength(1);
  });
});

describe('the retry ladder, at its default times', () => {
  test('resumes an idle session three times, replaces it, and then asks a person', async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun();
    const stopIdle = () => node.endTurn(id, 'in_progress', { tree: null });

    for (const prompts of [2, 3, 4]) {
      await stopIdle();
      await hal.pass(5 * MINUTES - SECONDS);
      expect(node.promptsOf(id)).toHaveLength(prompts - 1);
      await hal.pass(SECONDS);
      expect(node.promptsOf(id)).toHaveLength(prompts);
    }
    await stopIdle();
    await hal.pass(5 * MINUTES);
    expect(await hal.stateOf(id)).toBe('handover');
    await stopIdle();
    expect((await hal.run(id)).sessionIds).toHaveLength(2);

    await stopIdle();
    await hal.pass(5 * MINUTES);
    expect(await hal.stateOf(id)).toBe('waiting: no_progress');
  });

  test("doubles its wait after each of a provider's errors", async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun();
    for (const seconds of [30, 60, 120]) {
      await node.endTurn(id, 'in_progress', { tree: null, error: { cause: 'provider', message: 'Down.' } });
      await hal.pass((seconds - 1) * SECONDS);
      expect([node.isBusy(id), await hal.stateOf(id)]).toEqual([false, 'working: backoff']);
      await hal.pass(SECONDS);
      expect(node.isBusy(id)).toBe(true);
    }
    expect(await hal.alerts()).toMatchObject([{ cause: 'errors/provider' }]);
    await node.endTurn(id);
    expect(await hal.alerts()).toEqual([]);
  });

  test('interrupts a model that is silent for ten minutes', async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun();
    await hal.pass(10 * MINUTES - SECONDS);
    expect(node.got('session.interrupt')).toEqual([]);
    await hal.pass(SECONDS);
    expect(node.promptsOf(id)[1]).toContain('hung');
  });
});

describe('brakes', () => {
  test('work while Temporal is down', async () => {
    const { hal, node } = await TestSupervisor.start();
    const [first, second] = [await hal.startRun(), await hal.startRun({ worktree: true })];
    await hal.temporal.setReachable(false);
    await hal.give('pause', { target: first });
    await hal.give('kill', { target: second });

    expect([node.isBusy(first), node.isBusy(second)]).toEqual([false, false]);
    expect([await hal.stateOf(first), await hal.stateOf(second)]).toEqual(['paused: requested', 'killed']);
  });

  test('a halt holds the runs that are started during it too, until its release', async () => {
    const { hal, node } = await TestSupervisor.start();
    const first = await hal.startRun();
    await hal.give('halt');
    const second = await hal.startRun({ worktree: true });
    expect([await hal.stateOf(first), await hal.stateOf(second)]).toEqual([
      'paused: halted',
      'queued: halted',
    ]);

    await hal.give('release');
    expect([node.isBusy(first), node.isBusy(second)]).toEqual([true, true]);
  });
});

describe('queues', () => {
  test("runs take a project's directory in the order of their starts", async () => {
    const { hal, node } = await TestSupervisor.start();
    const first = await hal.startRun();
    await expect(hal.startRun()).rejects.toMatchObject({ code: 'project_busy' });
    const [second, third] = [await hal.startRun({ queue: true }), await hal.startRun({ queue: true })];

    await node.endTurn(first);
    expect(node.isBusy(second)).toBe(true);
    expect(await hal.run(third)).toMatchObject({ state: 'queued', detail: expect.stringContaining(second) });
  });

  test('a paused run gives its slot to the oldest that waits, and is the first to get one back', async () => {
    const { hal, node } = await TestSupervisor.start({}, { hello: { maxRuns: 1 } });
    const start = () => hal.startRun({ worktree: true });
    const [first, second, third] = [await start(), await start(), await start()];
    await hal.give('pause', { target: first });
    await hal.give('resume', { target: first });
    expect([first, second, third].map((id) => node.isBusy(id))).toEqual([false, true, false]);

    await node.endTurn(second);
    expect([first, third].map((id) => node.isBusy(id))).toEqual([true, false]);
  });

  test('a node that comes back with more slots fills them', async () => {
    const { hal, node } = await TestSupervisor.start({}, { hello: { maxRuns: 1 } });
    const ids = [await hal.startRun(), await hal.startRun({ worktree: true })];
    await hal.restart(() => (node.hello = { maxRuns: 2 }));
    expect(ids.map((id) => node.isBusy(id))).toEqual([true, true]);
  });

  test('a run that waits for a slot goes to a node that has one', async () => {
    const { hal } = await TestSupervisor.start({}, { hello: { maxRuns: 1 } });
    const start = () => hal.startRun({ worktree: true });
    const [, second, third] = [await start(), await start(), await start()];
    const spare = await hal.addNode('spare', ['app'], { maxRuns: 1 });
    expect([spare.isBusy(second), await hal.stateOf(third)]).toEqual([true, 'queued: no_slot']);

    await spare.endTurn(second);
    expect(spare.isBusy(third)).toBe(true);
  });

  test('draining a node moves the runs that wait there, pinned or not, and says where to', async () => {
    const { hal, node } = await TestSupervisor.start({}, { hello: { maxRuns: 1 } });
    const start = (args = {}) => hal.startRun({ worktree: true, ...args });
    const [, free, pinned] = [await start(), await start(), await start({ node: node.name })];
    await hal.addNode('spare', ['app'], { maxRuns: 1 });
    const late = await start();

    const { runs } = await hal.give('node drain', { node: node.name });

    expect(runs).toContainEqual(expect.objectContaining({ runId: pinned, to: 'spare' }));
    expect(runs.map(({ to }) => to)).not.toContain(node.name);
    for (const id of [free, pinned, late]) expect((await hal.run(id)).node).toBe('spare');
  });
});

describe('approvals', () => {
  const ask = { askId: 'q1', kind: 'permission', subject: 'rm -r build', detail: '', fingerprint: 'f' };

  test('hold their run, and one for always answers the same ask from then on', async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun();
    await node.tell(id, 'session.asked', ask);
    const [approval] = await hal.approvals();
    expect(await hal.run(id)).toMatchObject({ reason: 'approval', approvalIds: [approval.id] });

    await hal.give('approve', { id: approval.id, always: true });
    await node.tell(id, 'session.asked', { ...ask, askId: 'q2' });
    expect(node.got('session.answer').map(({ args }) => args.decision.granted)).toEqual([true, true]);
    expect(await hal.stateOf(id)).toBe('working');
  });

  test('are denied when their time is up, also across a restart', async () => {
    const { hal, node } = await TestSupervisor.start({ auto_intervention: { approval_timeout_minutes: 30 } });
    await node.tell(await hal.startRun(), 'session.asked', ask);
    await hal.pass(29 * MINUTES);
    await hal.restart();
    expect(node.got('session.answer')).toEqual([]);

    await hal.pass(MINUTES);
    expect(node.got('session.answer')).toMatchObject([{ args: { decision: { granted: false } } }]);
  });

  test('go to the approver role first where a rule says so, and to a person if it passes', async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun();
    await node.tell(id, 'session.asked', { ...ask, forApprover: true });
    expect(await hal.stateOf(id)).toBe('working: delegating');

    const [approver] = await hal.childrenOf(id);
    await node.callTool(approver.id, 'hal_decide', { decision: 'person', reason: 'It deletes files.' });
    await node.endTurn(approver.id);
    expect(await hal.stateOf(id)).toBe('waiting: approval');
  });
});

describe('budgets', () => {
  test('stop a run at its limit, and a raise lets it go on', async () => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun({ budgetUsd: 1 });
    await node.spend(id, 1);
    expect([node.isBusy(id), await hal.stateOf(id)]).toEqual([false, 'waiting: budget']);

    await hal.give('approve', { id: (await hal.approvals())[0].id });
    expect(node.isBusy(id)).toBe(true);
    expect((await hal.run(id)).budgetUsd).toBeGreaterThan(1);
  });

  test('of a day free their runs at midnight', async () => {
    const config = { budget: { daily_usd: 5 }, server: { heartbeat_interval_sec: 600 } };
    const { hal, node } = await TestSupervisor.start(config);
    const id = await hal.startRun();
    await node.spend(id, 5);
    await hal.pass(11 * 60 * MINUTES + 59 * MINUTES);
    expect(await hal.stateOf(id)).toBe('waiting: budget');

    await hal.pass(2 * MINUTES);
    expect([node.isBusy(id), await hal.approvals()]).toEqual([true, []]);
  });
});
