import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { describeCycle, findCycle, flow, parentsFirst } from './graph.js';

const SEEDED = { seed: 6, numRuns: 300 };

const vertex = fc.constantFrom(...'abcdefg'.split(''));
const anyGraph = fc
  .array(fc.tuple(vertex, fc.array(vertex, { maxLength: 2 })))
  .map((entries) => new Map(entries));

test('a graph has either an order with parents first, or a cycle made of its own edges', () => {
  const holds = fc.property(anyGraph, (graph) => {
    const [order, cycle] = [parentsFirst(graph), findCycle(graph) ?? []];
    const vertices = new Set([...graph.keys(), ...[...graph.values()].flat()]);
    expect(order.length === vertices.size).toBe(cycle.length === 0);

    for (const [index, name] of order.entries())
      expect(order.slice(0, index)).toEqual(expect.arrayContaining(graph.get(name) ?? []));
    for (const [index, parent] of cycle.slice(1).entries())
      expect(graph.get(cycle[index] ?? '')).toContain(parent);
    expect(cycle.at(-1)).toBe(cycle[0]);
  });
  fc.assert(holds, SEEDED);
});

test.each([
  [{ a: ['a'] }, 'a -> a'],
  [{ below: ['a'], a: ['free', 'b'], b: ['a'] }, 'a -> b -> a'],
])('the cycle of %j is %s', (parents, path) => {
  expect(describeCycle(findCycle(new Map(Object.entries(parents))) ?? [])).toBe(path);
});

test('values flow down a chain that is too long for recursion', () => {
  const chain = new Map(Array.from({ length: 20_000 }, (_, index) => [`${index + 1}`, [`${index}`]]));
  expect(flow<number>(chain, (_, [parent = -1]) => parent + 1).get('20000')).toBe(20_000);
});
