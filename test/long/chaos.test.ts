import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { CHECKS } from '../chaos/checks.js';
import { drawFaults } from '../chaos/faults.js';
import { Fleet } from '../chaos/fleet.js';
import { breakEveryGuarantee } from '../chaos/sabotage.js';
import { judge, workThrough } from '../chaos/seed.js';

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.prepare();
});
afterAll(() => fleet.destroy());

test('a graph and a plan on three nodes get done through the faults of one seed', async () => {
  await workThrough(fleet, drawFaults(1, 5), () => {});

  expect(fleet.struck.length).toBeGreaterThan(0);
  expect((await judge(fleet)).verdicts.flatMap(({ breaches }) => breaches)).toEqual([]);
}, 360_000);

test('each check fails once its guarantee is broken', async () => {
  await breakEveryGuarantee(fleet);

  const { verdicts } = await judge(fleet, 1);
  const failed = verdicts.filter(({ breaches }) => breaches.length > 0).map(({ name }) => name);
  expect(failed).toEqual(Object.keys(CHECKS));
});
