import { expect, test } from '@jest/globals';
import { textOf } from '../../protocol/cards.js';
import { runCard } from '../../protocol/commands/run-cards.js';
import { MINUTES, TestSupervisor } from '../support/in-process/supervisor.js';

const { sessionSteps } = await import('../../supervisor/ops/retention/sessions.js');

const usage = (messageId: string, more: object = {}) => ({
  messageId,
  model: 'acme/m1',
  tokens: { input: 200_000, output: 20_000 },
  costUsd: 0,
  ...more,
});

test.each([
  [{}, 0.9, 0.9],
  [{ fallback_price: { input: 1, output: 0 } }, 0.2, 0.2],
  [{ prices: { 'acme/m1': { input: 0, output: 0 } } }, 0, 0],
])(
  'with %j, a call with no price costs %d, of which %d is approximate',
  async (cost, costUsd, approximateUsd) => {
    const { hal, node } = await TestSupervisor.start({ cost });
    const id = await hal.startRun();
    await node.tell(id, 'session.usage', usage('a'));
    expect(await hal.run(id)).toMatchObject({ costUsd, approximateUsd });
    expect(await hal.give('cost')).toMatchObject({ estimatedUsd: costUsd, approximateUsd });
  },
);

test('a model with no price spends its budget, and each figure of that is marked', async () => {
  const { hal, node } = await TestSupervisor.start({ budget: { daily_usd: 100 } });
  const id = await hal.startRun({ budgetUsd: 1 });
  for (const call of ['a', 'b']) await node.tell(id, 'session.usage', usage(call));

  const [run, marked] = [await hal.run(id), { approximateUsd: 1.8 }];
  expect(run).toMatchObject({ state: 'waiting', reason: 'budget' });
  expect(runCard(run).fields?.map(({ value }) => textOf(value))).toContain('~$1.80');
  expect(await hal.approvals()).toMatchObject([{ detail: '~$1.80 is spent.' }]);
  expect(await hal.events('budget.exceeded')).toMatchObject([{ data: marked }]);
  expect(await hal.give('summary')).toMatchObject({ ...marked, runs: [marked] });
  expect(await hal.give('sessions')).toMatchObject({ items: [marked] });
  expect(await hal.give('cost')).toMatchObject({
    rows: [marked],
    budgets: [marked, marked],
    unpricedModels: ['acme/m1'],
  });
  expect(await hal.give('cost days', { from: '2030-01-15' })).toMatchObject({ days: [marked] });
});

test.each(['cutOff', 'provisional'])(
  'a %s figure is charged until the exact one replaces it, and frees the run if that is lower',
  async (mark) => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun({ budgetUsd: 1 });
    await node.tell(id, 'session.usage', usage('a', { costUsd: 1.5, [mark]: true }));
    expect(await hal.run(id)).toMatchObject({ reason: 'budget', costUsd: 1.5, approximateUsd: 1.5 });

    await node.tell(id, 'session.usage', usage('a', { costUsd: 0.5 }));
    expect(await hal.run(id)).toMatchObject({ state: 'working', costUsd: 0.5, approximateUsd: 0 });
    expect([await hal.approvals(), await hal.alerts()]).toEqual([[], []]);
    expect(await hal.give('cost')).toMatchObject({ rows: [{ approximateUsd: 0, cutOffCalls: 0 }] });
  },
);

test("an old run's calls are summed and its subagents forgotten, and no cost changes, even if the totals are made anew", async () => {
  const { hal, node } = await TestSupervisor.start({ budget: { run_usd: null } });
  const [id, child] = [await hal.startRun(), { sessionId: 'child' }];
  await node.tell(id, 'session.created', { parentId: (await hal.run(id)).sessionId }, child);
  await node.tell(
    undefined,
    'session.found',
    { title: 'Mine', updatedAt: new Date().toISOString(), attach: null },
    { sessionId: 'own' },
  );
  for (let call = 0; call < 30; call++) {
    const figures = { costUsd: call % 2, cutOff: call % 10 === 9 };
    await node.tell(id, 'session.usage', usage(`m${call}`, figures), call % 3 === 0 ? child : {});
  }
  await hal.give('kill', { target: id });
  const prune = () =>
    [...sessionSteps(hal.store, new Date(Date.now() + MINUTES).toISOString())].reduce((a, b) => a + b);
  expect(prune()).toBe(1);

  for (const subject of [child, {}]) await node.tell(id, 'session.ended', {}, subject);
  const read = async () => [await hal.run(id), (await hal.give('cost', { by: 'run' })).rows];
  const before = await read();
  expect([prune(), prune()]).toEqual([30, 0]);
  hal.store.statement('DELETE FROM spend_basis').run();
  await hal.restart();

  expect(await read()).toEqual(before);
  expect((await hal.give('sessions')).items).toMatchObject([
    { contextTokens: 220_000, tokens: { total: 30 * 220_000 } },
  ]);
  expect(hal.store.statement('SELECT * FROM usage').all()).toHaveLength(6);
});
