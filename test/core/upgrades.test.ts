import { describe, expect, test } from '@jest/globals';
import { SECONDS, TestSupervisor } from '../support/in-process/supervisor.js';

describe('after an upgrade of the supervisor', () => {
  const upgrade = (hal: TestSupervisor) => hal.restart(() => (hal.temporal.codeVersion = 'second'));

  test('each workflow is replaced once, and its run loses no message and no job', async () => {
    const { hal, node } = await TestSupervisor.start();
    const [checked, paused] = [
      await hal.startRun({ verify: 'npm test' }),
      await hal.startRun({ worktree: true }),
    ];
    await node.endTurn(checked);
    await hal.give('halt');
    await hal.give('inject', { target: paused, message: 'Use tabs' });
    const old = await hal.workflowOf(checked);
    await upgrade(hal);
    await upgrade(hal);
    await hal.give('release');
    await node.endJob('verify-');

    expect(old.status).toBe('terminated');
    expect(await hal.run(checked)).toMatchObject({ state: 'done', workflowId: `${old.id}-generation-2` });
    expect([node.got('result.verify').length, node.promptsOf(paused).slice(1)]).toEqual([1, ['Use tabs']]);
  });

  test('the workflow of a run that was killed just before is ended too', async () => {
    const { hal } = await TestSupervisor.start();
    const id = await hal.startRun();
    await hal.temporal.setReachable(false);
    await hal.give('kill', { target: id });
    await hal.restart(() => Object.assign(hal.temporal, { codeVersion: 'second', isReachable: true }));
    expect((await hal.workflowOf(id)).status).toBe('terminated');
  });

  test("a person's decision on a review still counts", async () => {
    const config = { projects: { app: { review: ['validator'] } } };
    const { hal, node } = await TestSupervisor.start(config);
    const id = await hal.startRun();
    await node.endTurn(id);
    await hal.give('kill', { target: (await hal.childrenOf(id))[0].id });
    await upgrade(hal);
    await hal.give('deny', { id: (await hal.approvals())[0].id });
    expect(await hal.stateOf(id)).toBe('killed: rolled_back');
  });
});

describe('an agent of an earlier release', () => {
  async function outdated() {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun();
    await node.disconnect();
    await node.spend(id, 2);
    node.hello = { protocol: 1 };
    node.requests.length = 0;
    await node.connect();
    return { hal, node, id };
  }

  test('delivers its events, and gets no work until it is upgraded', async () => {
    const { hal, node, id } = await outdated();
    await node.endTurn(id);
    await hal.pass(30 * SECONDS);
    expect(await hal.run(id)).toMatchObject({ costUsd: 2, detail: expect.stringContaining('node upgrade') });
    expect((await hal.give('nodes')).items).toMatchObject([{ status: 'degraded', needsUpgrade: true }]);
    expect(node.requests).toEqual([]);

    await node.disconnect();
    node.hello = {};
    await node.connect();
    expect(await hal.stateOf(id)).toBe('done');
  });

  test('still obeys the brakes, also behind a request that has to wait', async () => {
    const { hal, node, id } = await outdated();
    await node.callTool(id, 'hal_recall', { query: 'tabs' });
    await hal.give('halt');
    expect(node.isBusy(id)).toBe(false);
  });
});
