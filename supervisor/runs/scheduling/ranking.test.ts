import { expect, test } from '@jest/globals';
import type { Node } from '../../../protocol/records/index.js';
import { bestOf, type Candidate, isClearlyBetter } from './ranking.js';

type Traits = Partial<
  Omit<Candidate, 'node'> & Pick<Node, 'draining' | 'needsUpgrade' | 'status' | 'maxRuns'>
>;

function candidate({
  draining = false,
  needsUpgrade = false,
  status = 'online',
  maxRuns = 4,
  ...rest
}: Traits) {
  return {
    node: { draining, needsUpgrade, status, maxRuns },
    workedLast: false,
    isAvoided: false,
    load: 0,
    ...rest,
  };
}

test.each<[Traits, Traits]>([
  [{ load: 1 }, { load: 2 }],
  [{ load: 3 }, { load: 1, maxRuns: 1 }],
  [{ workedLast: true, load: 4 }, {}],
  [{ workedLast: true, status: 'offline' }, {}],
  [{ load: 4 }, { workedLast: true, draining: true }],
  [{ isAvoided: true }, { status: 'offline' }],
  [{ isAvoided: true }, { needsUpgrade: true }],
  [{ load: 3 }, { isAvoided: true }],
  [{ load: 3 }, { status: 'degraded' }],
])('%j is chosen over %j', (better, worse) => {
  const [wanted, other] = [candidate(better), candidate(worse)];
  expect(bestOf([wanted, other])).toBe(wanted);
  expect(bestOf([other, wanted])).toBe(wanted);
});

test('a waiting run changes its node for a free slot, and not for a lighter load', () => {
  expect(isClearlyBetter(candidate({ load: 3 }), candidate({ load: 4 }))).toBe(true);
  expect(isClearlyBetter(candidate({ load: 4 }), candidate({ load: 9 }))).toBe(false);
});
