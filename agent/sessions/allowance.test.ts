import { expect, test } from '@jest/globals';
import type { Grant } from '../../protocol/requests/index.js';
import { Allowance, stateAfterGrant } from './allowance.js';

function allowanceOf(grant: Grant, isUpToDate = true) {
  const told: string[] = [];
  const record = Object({ prices: {}, allowance: stateAfterGrant(0, grant) });
  const deps = {
    ask: (id: string) => void told.push(id),
    giveBack: () => void told.push('returned'),
    save: () => {},
  };
  const allowance = new Allowance(record, deps, isUpToDate);
  const use = (messageId: string, costUsd: number) =>
    allowance.addUsage({ messageId, costUsd, model: 'a/b', tokens: { input: 1, output: 1 } });
  return { allowance, told, use };
}

test('calls pass until the allowance is spent, and a message that is told twice counts once', async () => {
  const { allowance, told, use } = allowanceOf({ usd: 1, lasts: false });
  for (const id of ['a', 'a']) use(id, 0.6);
  await allowance.admit();

  use('b', 0.4);
  const call = allowance.admit();
  expect([allowance.isWaiting, told.length]).toEqual([true, 1]);
  allowance.grant(told[0] ?? '', { usd: 1, lasts: false });
  await call;
  expect(allowance.isWaiting).toBe(false);
});

test('a grant that comes late or twice adds nothing, and what was spent since its ask counts against it', () => {
  const { allowance, told, use } = allowanceOf({ usd: 0, lasts: false });
  void allowance.admit();
  const [first = ''] = told;
  use('in flight', 0.5);

  for (let times = 0; times < 2; times++) allowance.grant(first, { usd: 0.5, lasts: false });
  expect([allowance.isWaiting, new Set(told).size]).toEqual([true, 2]);
});

test.each([
  [false, ['returned']],
  [true, []],
])("at a turn's end, an allowance with lasts %s tells %j", (lasts, expected) => {
  const { allowance, told } = allowanceOf({ usd: 1, lasts });
  for (let turn = 0; turn < 2; turn++) allowance.onTurnEnded();
  expect(told).toEqual(expected);
});

test('an ask that was open at a crash is made anew, as its grant may be lost', () => {
  const told: string[] = [];
  const record = Object({
    prices: {},
    allowance: { ceiling: 0, lasts: false, ask: { id: 'old', spent: 0 } },
  });
  const allowance = new Allowance(
    record,
    { ask: (id) => void told.push(id), giveBack() {}, save() {} },
    true,
  );
  void allowance.admit();
  expect(told).toEqual([expect.not.stringMatching('old')]);

  allowance.grant(told[0] ?? '', { usd: 1, lasts: false });
  expect(allowance.isWaiting).toBe(false);
});

test('after a gap no call passes until the history is read, and an interrupt refuses one that waits', async () => {
  const { allowance } = allowanceOf({ usd: null, lasts: true }, false);
  const refused = allowance.admit();
  allowance.refuseWaitingCalls();
  await expect(refused).rejects.toThrow('interrupted');

  const call = allowance.admit();
  allowance.setUpToDate(true);
  await expect(call).resolves.toBeUndefined();
});

test('calls are spared for a restart of the agent only while the limit is far off', () => {
  const { allowance, use } = allowanceOf({ usd: 50, lasts: true });
  use('small', 1);
  expect(allowance.spareCalls).toBe(2);
  use('large', 5);
  expect(allowance.spareCalls).toBe(0);
});
