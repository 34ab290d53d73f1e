import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Pricing } from '../../../protocol/config/cost.js';
import { eventLogOn } from '../../../test/support/event-log.js';
import { Hooks } from '../../core/hooks.js';
import { Store } from '../../core/store/store.js';
import { Ledger } from './ledger.js';

const EVER = { from: '2000-01-01', to: '2999-01-01' };

test('whatever is repeated, corrected or rolled back, each sum holds the last figure of each message once', () => {
  const report = fc.record({ message: fc.nat(5), microUsd: fc.nat(2e6), isRolledBack: fc.boolean() });
  const holds = fc.property(fc.array(report, { maxLength: 20 }), (reports) => {
    const store = new Store(':memory:');
    const events = eventLogOn(store);
    const { totals, projections } = new Ledger(
      store,
      new Hooks(),
      Pricing.parse({ fallbackPrice: { input: 0, output: 0 } }),
      { all: () => [], ofProject: () => undefined },
    );
    events.projector.install({ ledger: { projections } });
    const last = new Map<number, number>();

    for (const { message, microUsd, isRolledBack } of reports) {
      const data = {
        messageId: `m${message}`,
        model: 'a/b',
        tokens: { input: 7, output: 3 },
        costUsd: microUsd / 1e6,
      };
      try {
        store.transaction(() => {
          events.append({
            at: new Date().toISOString(),
            type: 'session.usage',
            node: { id: 'n', name: 'n' },
            sessionId: 's',
            data,
          });
          if (isRolledBack) throw new Error('The disk is full.');
        });
        last.set(message, microUsd);
      } catch {
        // As the hub does, which then has the node send it again.
      }
    }

    const expected = [last.size * 10, [...last.values()].reduce((sum, microUsd) => sum + microUsd, 0)];
    for (const dimension of ['fleet', 'model', 'project', 'node', 'run'] as const) {
      const [sum] = totals.of().sums(dimension, 'key', EVER);
      expect([sum?.tokens ?? 0, sum?.microUsd ?? 0]).toEqual(expected);
    }
    store.close();
  });
  fc.assert(holds, { seed: 8, numRuns: 50 });
});

test('usage that is told again after a restore counts for the day of its call, and not for today', () => {
  const store = new Store(':memory:');
  const events = eventLogOn(store);
  const { totals, projections } = new Ledger(
    store,
    new Hooks(),
    Pricing.parse({ fallbackPrice: { input: 0, output: 0 } }),
    { all: () => [], ofProject: () => undefined },
  );
  events.projector.install({ ledger: { projections } });
  const calledAt = new Date(2020, 4, 6, 12).toISOString();
  const data = { messageId: 'm', model: 'a/b', tokens: { input: 7, output: 3 }, costUsd: 1, calledAt };
  events.append({
    at: new Date().toISOString(),
    type: 'session.usage',
    node: { id: 'n', name: 'n' },
    sessionId: 's',
    data,
  });
  expect(totals.of().sums('fleet', 'day', EVER)).toMatchObject([{ key: '2020-05-06' }]);
});
