import { expect, test } from '@jest/globals';
import { aRole } from '../../../test/support/roles.js';
import { requireWithinBounds, type DelegationUsage } from './bounds.js';

const role = (name: string) => aRole({ name, delegates: ['*'] });
const asking = (names: string[], standing: Partial<DelegationUsage>) => () =>
  requireWithinBounds(names.map(role), {
    lineage: [null],
    used: 0,
    limits: { max_depth: 2, max_count: 3 },
    ...standing,
  });

test('the last level and the last place are allowed, and no more', () => {
  expect(asking(['c'], { lineage: [role('b'), null], used: 2 })).not.toThrow();
  expect(asking(['c'], { lineage: [role('b'), role('a'), null] })).toThrow('2 levels deep');
  expect(asking(['c', 'c'], { used: 2 })).toThrow('It has had 2, and you ask for 2 more');
});

test('a cycle is shown as a path from where it begins', () => {
  expect(asking(['a'], { lineage: [role('b'), role('a'), role('top')] })).toThrow('a cycle: a → b → a.');
});

test("each task of a plan has to be among the caller's delegates", () => {
  const lineage = [aRole({ delegates: ['review/*'] })];
  expect(asking(['review/style'], { lineage })).not.toThrow();
  expect(asking(['review/style', 'builder'], { lineage })).toThrow('may not delegate to builder');
});
