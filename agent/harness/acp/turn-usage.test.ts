import { expect, test } from '@jest/globals';
import { ModelRates } from '../model-rates.js';
import type { UsageEvent } from '../port.js';
import { type TurnEnding, TurnUsage } from './turn-usage.js';

const CALL = { input: 1000, output: 100 };
const ENDED = { stopReason: 'end_turn' } as const;

function session() {
  const [ledger, rates] = [new Map<string, UsageEvent>(), new ModelRates()];
  const publish = (event: UsageEvent) => {
    ledger.set(event.usage.messageId, event);
    if (!event.usage.provisional) rates.learn(event.usage);
  };
  let record = { id: 's', toldUsd: 0, earlierTotalsUsd: [], uncosted: [], inherited: [] };
  let usage = new TurnUsage(record, { rates, publish });
  usage.onProcessStarted();

  function restartAgent() {
    record = JSON.parse(JSON.stringify(record));
    usage = new TurnUsage(record, { rates, publish });
    usage.onProcessStarted();
  }

  function turn(
    calls: number,
    totalUsd: number | undefined,
    how: TurnEnding['how'] = ENDED,
    isMetered = true,
  ) {
    for (let call = 0; isMetered && call < calls; call++)
      usage.onCall({ id: `${ledger.size}/${call}`, model: 'a/b', isSubagent: false, tokens: CALL });
    if (totalUsd !== undefined)
      usage.onUpdate({ used: 1100, size: 9999, cost: { amount: totalUsd, currency: 'USD' } });
    usage.finish({ model: 'a/b', how, calls });
  }
  const entries = () =>
    [...ledger.values()].map(({ usage: { costUsd, tokens, cutOff, provisional, calls = 1 } }) =>
      cutOff ? `${calls} cut off` : provisional ? `${tokens.input} so far` : costUsd,
    );
  return { usage, restartAgent, turn, entries, ledger, rates };
}

test('the exact cost replaces the running figure, which stands if the process is lost', () => {
  const { turn, entries } = session();
  turn(2, 2);
  turn(3, undefined, 'failed');
  expect(entries()).toEqual([2, '3000 so far']);
});

test.each([
  ['goes on from the last total', 7],
  ['begins at nothing, and passes the last total', 5],
  ['goes on from an older total', 6],
])('a new process that %s is charged only its own calls', (_name, totalUsd) => {
  const { usage, turn, entries } = session();
  turn(1, 1);
  usage.onProcessStarted();
  turn(1, 2);
  usage.onProcessStarted();
  turn(5, totalUsd);
  expect(entries()).toEqual([1, 1, 5]);
});

test('an agent that tells nothing is estimated by its calls, until a total covers them', () => {
  const { turn, entries } = session();
  turn(4, undefined, ENDED, false);
  turn(0, undefined, 'failed', false);
  expect(entries()).toEqual(['4 cut off']);
  turn(1, 3, ENDED, false);
  expect(entries()).toEqual([null, 3]);
});

test('the call in which an unmetered turn was cancelled is estimated beside its cost', () => {
  const { turn, entries } = session();
  turn(3, 2, { stopReason: 'cancelled' }, false);
  expect(entries()).toEqual([2, '1 cut off']);
});

test.each([
  ['kept', 5, [1, null, 4]],
  ['lost', 2, [1, '3000 so far', 1]],
])('a turn whose process was killed is charged once, if its cost was %s', (_name, totalUsd, expected) => {
  const { usage, restartAgent, turn, entries } = session();
  turn(1, 1);
  turn(3, undefined, 'failed');
  usage.onProcessStarted();
  restartAgent();
  turn(1, totalUsd);
  expect(entries()).toEqual(expected);
});

test.each([
  [3, [1, 2, '1 cut off']],
  [undefined, [1, '2000 so far', '1 cut off']],
])(
  'with a total of %s, a call that is cancelled in its answer has a row of its own',
  (totalUsd, expected) => {
    const { usage, turn, entries, ledger } = session();
    turn(1, 1);
    for (const id of ['a', 'b', 'open'])
      usage.onCall({ id, model: 'a/b', isSubagent: false, isAnswering: true, tokens: CALL });
    turn(0, totalUsd, { stopReason: 'cancelled' });
    expect(entries()).toEqual(expected);
    expect([...ledger.values()].at(-1)?.usage.tokens).toMatchObject(CALL);
  },
);

test.each([
  [2, [2, '1 cut off']],
  [0, [0, '1 cut off']],
])(
  'a call that the agent aborts after %i others, and has in its total, is charged once',
  (others, expected) => {
    const { usage, turn, entries } = session();
    for (let call = 0; call < others; call++)
      usage.onCall({ id: `${call}`, model: 'a/b', isSubagent: false, tokens: CALL });
    const begun = { input: 1495, output: 1 };
    usage.onCall({ id: 'open', model: 'a/b', isSubagent: false, isAnswering: true, tokens: begun });
    usage.onCall({ isSubagent: false, isAnswering: true, isAborted: true, tokens: begun });
    turn(0, others + 1, { stopReason: 'cancelled' });
    expect(entries()).toEqual(expected);
  },
);

test("a running turn is priced by each call's own model, at the rates that the agent lists", () => {
  const { usage, ledger, rates } = session();
  rates.setListed([
    { inName: 'opus', rate: 4 },
    { inName: 'haiku', rate: 1 },
  ]);
  usage.onCall({ id: 'a', model: 'anthropic/claude-opus', isSubagent: false, tokens: CALL });
  usage.onCall({ id: 'b', model: 'anthropic/claude-haiku', isSubagent: true, tokens: CALL });
  expect([...ledger.values()]).toMatchObject([{ usage: { costUsd: 0.0075 }, hasOtherCalls: true }]);
});

test('an agent that tells only its context has that on its estimate', () => {
  const { usage, turn, ledger } = session();
  usage.onUpdate({ used: 180_000, size: 200_000 });
  turn(4, undefined, ENDED, false);
  expect([...ledger.values()]).toMatchObject([
    { usage: { calls: 4, contextTokens: 180_000, contextLimit: 200_000 } },
  ]);
});
