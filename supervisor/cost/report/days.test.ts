import { expect, test } from '@jest/globals';
import { Store } from '../../core/store/store.js';
import { startOf } from '../ledger/calendar.js';
import { Totals } from '../ledger/totals.js';
import { daysOf } from './days.js';

test('each day is there, with the dearest keys, and what is unknown is not zero', () => {
  const store = new Store(':memory:');
  const totals = new Totals(store);
  const spend = (day: string, project: string, usd: number | null) => {
    const entry = { at: Number(startOf(day, 0)), model: 'a/b', project, node: 'box', runId: null };
    const microUsd = usd === null ? null : usd * 1e6;
    store.transaction(() =>
      totals.add(
        { ...entry, tokens: 10, microUsd, cutOff: 0, unpriced: Number(usd === null), approximate: 0 },
        1,
      ),
    );
  };
  spend('2027-01-30', 'early', 100);
  spend('2027-01-31', 'app', 1);
  spend('2027-01-31', 'lib', 2);
  spend('2027-01-31', 'site', 0.5);
  spend('2027-02-02', 'app', 3);
  spend('2027-02-03', 'unpriced', null);
  const bills = [1, 2].map((usd) => ({ day: '2027-01-31', microUsd: usd * 1e6 }));

  expect(
    daysOf({ by: 'project', top: 2 }, totals.of(), bills, { from: '2027-01-31', to: '2027-02-03' }),
  ).toEqual({
    by: 'project',
    days: [
      { day: '2027-01-31', estimatedUsd: 3.5, approximateUsd: 0, billedUsd: 3 },
      { day: '2027-02-01', estimatedUsd: 0, approximateUsd: 0, billedUsd: null },
      { day: '2027-02-02', estimatedUsd: 3, approximateUsd: 0, billedUsd: null },
      { day: '2027-02-03', estimatedUsd: null, approximateUsd: 0, billedUsd: null },
    ],
    series: [
      { key: 'app', estimatedUsd: [1, 0, 3, 0] },
      { key: 'lib', estimatedUsd: [2, 0, 0, 0] },
    ],
    otherKeys: 1,
  });
  store.close();
});
