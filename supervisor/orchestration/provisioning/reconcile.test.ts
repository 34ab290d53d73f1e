import { expect, test } from '@jest/globals';
import type { Need } from '../../../protocol/environment/report.js';
import type { NeedRow } from './need-table.js';
import { reconcile } from './reconcile.js';

const need: Need = {
  package: 'java',
  reason: '',
  command: 'get java',
  obstacle: null,
  awaitsRepository: false,
  digest: 'd1',
  evidence: 'e1',
};
const NOTHING = { drop: [], update: [], add: [] };
const openIn = (state: NeedRow['state']) => ({ project: 'app', need, state });

test.each<[NeedRow['state'], Partial<Need>]>([
  ['asking', {}],
  ['declined', {}],
  ['asking', { evidence: 'e2' }],
  ['approved', { evidence: 'e2', obstacle: 'no sudo' }],
])('a need that is %s stands when its finding changes by %j', (state, change) => {
  expect(reconcile([openIn(state)], [{ project: 'app', needs: [{ ...need, ...change }] }])).toEqual(NOTHING);
});

test.each<[NeedRow['state'], Partial<Need>]>([
  ['asking', { digest: 'd2' }],
  ['approved', { digest: 'd2' }],
  ['asking', { obstacle: 'no sudo' }],
  ['declined', { obstacle: 'no sudo' }],
  ['declined', { evidence: 'e2' }],
])('a need that is %s is raised afresh when its finding changes by %j', (state, change) => {
  const now = { ...need, ...change };
  expect(reconcile([openIn(state)], [{ project: 'app', needs: [now] }])).toEqual({
    drop: [openIn(state)],
    update: [],
    add: [{ project: 'app', need: now }],
  });
});

test('a need that is met, or whose project is gone, is dropped, unless it is being installed', () => {
  for (const found of [[{ project: 'app', needs: [] }], []]) {
    expect(reconcile([openIn('approved')], found)).toEqual({ ...NOTHING, drop: [openIn('approved')] });
    expect(reconcile([openIn('installing')], found)).toEqual(NOTHING);
  }
});

test('a check that is older than its spec decides nothing', () => {
  expect(reconcile([openIn('asking')], [{ project: 'app', needs: null }])).toEqual(NOTHING);
});

test('two projects share one need, which passes to the one that still has it', () => {
  const lib = { project: 'lib', needs: [need] };
  expect(reconcile([], [{ project: 'app', needs: [need] }, lib]).add).toEqual([{ project: 'app', need }]);
  expect(reconcile([openIn('asking')], [{ project: 'app', needs: [] }, lib])).toEqual({
    ...NOTHING,
    update: [{ open: openIn('asking'), project: 'lib', need }],
  });
});

test('an approval stands when its repository comes', () => {
  const open = { ...openIn('approved'), need: { ...need, awaitsRepository: true } };
  expect(reconcile([open], [{ project: 'app', needs: [need] }])).toEqual({
    ...NOTHING,
    update: [{ open, project: 'app', need }],
  });
});

test('a probe that ran out of time neither drops a need nor raises one', () => {
  const found = [{ project: 'app', needs: [], unanswered: [{ ...need, evidence: 'late' }] }];
  for (const opens of [[], [openIn('asking')], [openIn('approved')], [openIn('declined')]])
    expect(reconcile(opens, found)).toEqual(NOTHING);
});
