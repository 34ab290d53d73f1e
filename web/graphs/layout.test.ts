import { expect, test } from '@jest/globals';
import { BOXES, draw } from './layout.js';

const shapes = (parents: Record<string, string[]>) =>
  Object.entries(parents).map(([id, own]) => ({ id, parents: own }));

test.each([
  ['LR', 'x', 'y'],
  ['TB', 'y', 'x'],
] as const)(
  'a diamond drawn %s has each box after its parents, and none on another',
  (direction, along, across) => {
    const size = { x: BOXES[direction].width, y: BOXES[direction].height };
    const drawing = draw(shapes({ tip: ['a', 'b', 'root'], a: ['root'], b: ['root'], root: [] }), direction);
    const [tip, a, b, root] = drawing?.corners ?? [];

    expect(a[along]).toBeGreaterThan(root[along] + size[along]);
    expect(tip[along]).toBeGreaterThan(b[along] + size[along]);
    expect(Math.abs(a[across] - b[across])).toBeGreaterThan(size[across]);
    expect(tip.x + size.x).toBeLessThanOrEqual(drawing?.width ?? 0);
    expect(drawing?.edges).toEqual(Array(5).fill(expect.stringMatching(/^M[\d.,C ]+$/)));
  },
);

test('names that objects have, repeated parents and unknown ones do no harm', () => {
  const drawing = draw(
    [
      { id: '__proto__', parents: ['unseen'] },
      { id: 'constructor', parents: ['__proto__', '__proto__'] },
    ],
    'LR',
  );
  expect([drawing?.corners.length, drawing?.edges.length]).toEqual([2, 1]);
});

test('a graph with too many boxes or edges is not drawn', () => {
  const names = (count: number) => Array.from({ length: count }, (_, index) => String(index));
  const lone = names(151).map((id) => ({ id, parents: [] }));
  const dense = names(30).map((id) => ({ id, parents: names(Number(id)) }));
  expect([draw(lone, 'LR'), draw(dense, 'LR')]).toEqual([undefined, undefined]);
});
