import { describe, expect, test } from '@jest/globals';
import { HalError } from '../../protocol/errors.js';
import { commitOf, type SimulatedNode } from '../support/in-process/node.js';
import { MINUTES, SECONDS, TestSupervisor } from '../support/in-process/supervisor.js';

const FIXED = {
  outcome: 'committed',
  commit: commitOf('fixed'),
  branch: 'main',
  isEmpty: false,
  changedChecks: [],
  leftOut: [],
  cautions: [],
};

const targetsOf = (node: SimulatedNode) => node.got('result.verify').map(({ args }) => args.target);

describe('gates', () => {
  const gated = (...gates: object[]) => TestSupervisor.start({ projects: { app: { gates } } });

  test('hold a run until they pass, are checked again at growing intervals, and tell people once', async () => {
    const { hal, node } = await gated({ file: 'PLAN.md' });
    node.answers['gate.files'] = ({ paths }) => ({ paths });
    const id = await hal.startRun();
    expect(await hal.run(id)).toMatchObject({ state: 'queued', reason: 'gate', gates: [{ effect: 'held' }] });

    await hal.pass(60 * MINUTES);
    expect(node.got('gate.files').length).toBeGreaterThan(6);
    expect(node.got('gate.files').length).toBeLessThan(20);
    expect(await hal.events('gate.failed')).toHaveLength(1);
    expect(await hal.alerts()).toEqual([]);

    delete node.answers['gate.files'];
    await hal.pass(10 * MINUTES);
    expect(node.isBusy(id)).toBe(true);
  });

  test('begin anew on the node that a waiting run goes to', async () => {
    const { hal, node } = await gated({ command: 'make lint' });
    const id = await hal.startRun();
    const other = await hal.addNode('other');
    await node.disconnect();
    await other.endJob('gate-');
    expect(other.isBusy(id)).toBe(true);
  });

  test('run a command once a round, and `resume --force` passes a soft one', async () => {
    const { hal, node } = await gated({ command: 'make lint', level: 'soft' });
    const id = await hal.startRun();
    expect(await hal.stateOf(id)).toBe('queued: checking_gates');
    await hal.restart();
    await node.endJob('gate-', 1);
    expect([await hal.stateOf(id), node.got('gate.command').length]).toEqual(['queued: gate', 1]);

    await hal.give('resume', { target: id, force: true });
    await node.endJob('gate-', 1);
    expect(await hal.run(id)).toMatchObject({ state: 'working', gates: [{ effect: 'forced' }] });
  });

  test('judge the files only when the run before has ended, and take no slot meanwhile', async () => {
    const { hal, node } = await TestSupervisor.start({}, { hello: { maxRuns: 1 } });
    const first = await hal.startRun();
    await hal.reload({ projects: { app: { gates: [{ command: 'make lint' }] } } });
    const second = await hal.startRun({ queue: true });
    expect([...node.jobs]).toEqual([]);

    await node.endTurn(first);
    await node.endJob('gate-', 1);
    await hal.reload({});
    expect(node.isBusy(second)).toBe(true);
  });

  test('open the moment that the milestone they name is made', async () => {
    const config = { projects: { app: { gates: [{ milestone: 'lib' }] } } };
    const { hal, node } = await TestSupervisor.start(config, { projects: ['app', 'lib'] });
    const id = await hal.startRun();
    await node.endTurn(await hal.startRun({ project: 'lib' }));
    expect(node.isBusy(id)).toBe(true);
  });

  test('are checked when a node that was away returns', async () => {
    const { hal, node } = await gated({ command: 'make lint' });
    const id = await hal.startRun();
    await node.disconnect();
    await node.endJob('gate-', null);
    await node.connect();
    await hal.pass(SECONDS);
    await node.endJob('gate-');
    expect(node.isBusy(id)).toBe(true);
  });
});

describe('verify', () => {
  async function reportDone(config: object = {}) {
    const { hal, node } = await TestSupervisor.start(config);
    const id = await hal.startRun({ verify: 'npm test' });
    return { hal, node, id };
  }

  test('tries the base after its first failure, tells the session, and asks a person after the last retry', async () => {
    const { hal, node, id } = await reportDone({ auto_intervention: { check_retries: 1 } });
    await node.endTurn(id);
    await node.endJob('verify-', 1);
    await node.endJob('verify-base', 1);
    expect(node.promptsOf(id)[1]).toMatch(/It exits with 1[^]*already failing/);

    await node.endTurn(id);
    await node.endJob('verify-', 1);
    expect(await hal.stateOf(id)).toBe('waiting: check_failed');
    expect(targetsOf(node)).toEqual(['result', 'base', 'result']);

    await hal.give('resume', { target: id });
    await node.endTurn(id);
    await node.endJob('verify-');
    expect(await hal.run(id)).toMatchObject({ state: 'done', verified: true });
  });

  test('is run again when it is lost, but not for ever', async () => {
    const { node, id } = await reportDone();
    await node.endTurn(id);
    while (node.jobs.size > 0) await node.endJob('verify-', null);
    expect(targetsOf(node)).toHaveLength(5);
    expect(node.promptsOf(id)[1]).toContain('was lost');
  });

  test('checks once more the files that it has fixed', async () => {
    const { hal, node, id } = await reportDone();
    node.answers['result.commitFixes'] = () => ({ fixed: FIXED });
    await node.endTurn(id);
    await node.endJob('verify-');
    await node.endJob('verify-');
    expect(await hal.run(id)).toMatchObject({ state: 'done', verified: true, commit: FIXED.commit });
  });

  test('does not call a run verified that passes only the checks as it has changed them', async () => {
    const { hal, node, id } = await reportDone();
    node.amend('result.commit', { changedChecks: ['test/a.js'] });
    await node.endTurn(id);
    await node.endJob('verify-');
    await node.endJob('verify-original', 1);
    expect(await hal.run(id)).toMatchObject({ state: 'done', reason: 'checks_weakened', verified: false });
  });

  test('is not reached by work that cannot be committed', async () => {
    const { node, id } = await reportDone();
    const refusal = { outcome: 'refused', commit: commitOf('head'), summary: 'a hook', feedback: 'No tabs.' };
    node.answers['result.commit'] = () => refusal;
    await node.endTurn(id);
    expect([node.promptsOf(id)[1], targetsOf(node)]).toEqual([expect.stringContaining('No tabs.'), []]);
  });

  test('goes on through a pause, and its result counts afterwards', async () => {
    const { hal, node, id } = await reportDone();
    await node.endTurn(id);
    await hal.give('pause', { target: id });
    await node.endJob('verify-');
    expect(await hal.stateOf(id)).toBe('paused: requested');

    await hal.give('resume', { target: id });
    expect(await hal.stateOf(id)).toBe('done');
    expect(targetsOf(node)).toEqual(['result']);
  });
});

describe('a review', () => {
  async function reviewed(retries: number) {
    const config = {
      projects: { app: { review: ['validator'] } },
      auto_intervention: { check_retries: retries },
    };
    const { hal, node } = await TestSupervisor.start(config);
    const id = await hal.startRun();
    async function review(verdict: 'pass' | 'reject') {
      await node.endTurn(id);
      const reviewer = (await hal.childrenOf(id)).at(-1);
      await node.callTool(reviewer.id, 'hal_verdict', { verdict, findings: 'It drops errors.' });
      await node.endTurn(reviewer.id);
    }
    return { hal, node, id, review };
  }

  async function rejected() {
    const { hal, node, id, review } = await reviewed(0);
    await review('reject');
    const [approval] = await hal.approvals();
    expect(await hal.run(id)).toMatchObject({
      state: 'waiting',
      reason: 'approval',
      approvalIds: [approval.id],
    });
    return { hal, node, id, review, approval };
  }

  test('sends its findings to the author, and judges the next commit anew', async () => {
    const { hal, node, id, review } = await reviewed(1);
    await review('reject');
    expect(node.promptsOf(id)[1]).toContain('It drops errors.');
    await review('pass');
    expect(await hal.run(id)).toMatchObject({ state: 'done', verified: true });
    expect(await hal.childrenOf(id)).toHaveLength(2);
  });

  test('ends its reviewer when the author goes on', async () => {
    const { hal, node, id } = await reviewed(1);
    await node.endTurn(id);
    expect(await hal.stateOf(id)).toBe('verifying: delegating');
    await hal.give('inject', { target: id, message: 'One more thing' });
    expect(await hal.childrenOf(id)).toMatchObject([{ state: 'killed' }]);
  });

  test('whose reviewer is killed asks a person, and not the author', async () => {
    const { hal, node, id } = await reviewed(1);
    await node.endTurn(id);
    await hal.give('kill', { target: (await hal.childrenOf(id))[0].id });
    expect(await hal.approvals()).toMatchObject([{ subject: expect.stringContaining('gave no verdict') }]);
    expect(node.promptsOf(id)).toHaveLength(1);
  });

  test('that has used up its attempts ends unverified if a person approves', async () => {
    const { hal, id, approval } = await rejected();
    await hal.restart();
    await hal.give('approve', { id: approval.id });
    expect(await hal.run(id)).toMatchObject({ state: 'done', verified: false });
  });

  test('is tried again on `resume`, which withdraws the approval', async () => {
    const { hal, id, review } = await rejected();
    await hal.give('resume', { target: id });
    expect(await hal.approvals()).toEqual([]);
    await review('pass');
    expect(await hal.run(id)).toMatchObject({ state: 'done', verified: true });
  });

  test('is rolled back if a person denies, also once its node is back, and cannot be resumed meanwhile', async () => {
    const { hal, node, id, approval } = await rejected();
    await node.disconnect();
    await hal.give('deny', { id: approval.id, reason: 'Too risky' });
    await expect(hal.give('resume', { target: id })).rejects.toMatchObject({ code: 'run_finished' });

    await node.connect();
    await hal.pass(10 * SECONDS);
    expect(await hal.run(id)).toMatchObject({
      state: 'killed',
      reason: 'rolled_back',
      detail: expect.stringContaining('Rolled back by ada: Too risky'),
    });
    expect(node.got('run.rollBack')).toHaveLength(1);
  });

  test('asks again if the rollback cannot be done', async () => {
    const { hal, node, approval } = await rejected();
    node.answers['run.rollBack'] = () => {
      throw new HalError('snapshot_failed', 'The disk is full.');
    };
    await hal.give('deny', { id: approval.id });
    expect(await hal.approvals()).toMatchObject([{ subject: expect.stringContaining('The disk is full.') }]);
  });
});

describe("a person's decision on a result starts the count of failures again", () => {
  async function taskWith(config: object = {}) {
    const { hal, node } = await TestSupervisor.start({ ...config, auto_intervention: { check_retries: 1 } });
    const tasks = [{ id: 'a', prompt: 'Do it' }];
    const { id } = await hal.give('plan run', { project: 'app', verify: 'npm test', tasks });
    const [{ runId }] = (await hal.give('plan show', { id })).tasks;
    node.answers['plan.merge'] = () => ({ outcome: 'conflict', files: ['a.js'] });
    async function failVerify() {
      await node.endTurn(runId);
      while (node.jobs.size > 0) await node.endJob('verify-', 1);
    }
    await failVerify();
    return { hal, node, runId, failVerify };
  }

  test.each(['approve', 'deny'])('after `%s` of weakened checks', async (command) => {
    const { hal, node, runId } = await taskWith();
    node.amend('result.commit', { changedChecks: ['test/a.js'] });
    await node.endTurn(runId);
    await node.endJob('verify-');
    await node.endJob('verify-original', 1);

    await hal.give(command, { id: (await hal.approvals())[0].id });
    expect([await hal.stateOf(runId), node.isBusy(runId)]).toEqual(['working', true]);
  });

  test('also if a halt has come between the question and the answer', async () => {
    const { hal, node, runId, failVerify } = await taskWith({ projects: { app: { review: ['validator'] } } });
    await failVerify();
    await hal.give('halt');
    await hal.give('release');

    await hal.give('approve', { id: (await hal.approvals())[0].id });
    expect(node.promptsOf(runId).at(-1)).toContain('a.js');
  });
});
