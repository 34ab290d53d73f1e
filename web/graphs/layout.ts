import { Graph, layout } from '@dagrejs/dagre';

/** A phone's graph runs from top to bottom, and has room for three boxes abreast. */
export const BOXES = { LR: { width: 168, height: 56 }, TB: { width: 104, height: 56 } };
export type Direction = keyof typeof BOXES;

/** The layout's time grows faster than the graph, and it holds up the page. Nobody reads a larger drawing anyway. */
const MOST = { vertices: 150, edges: 400 };

export interface Shape {
  id: string;
  parents: string[];
}

interface Point {
  x: number;
  y: number;
}

export interface Drawing {
  width: number;
  height: number;
  /** The top left corner of each box, in the order of the shapes. */
  corners: Point[];
  /** SVG paths. */
  edges: string[];
}

/** Undefined for a graph that is too large to draw. */
export function draw(shapes: Shape[], direction: Direction): Drawing | undefined {
  const box = BOXES[direction];
  // The library keeps vertices in plain objects, where a name such as `constructor` is taken.
  const keys = new Map(shapes.map(({ id }, index) => [id, `v${index}`]));
  const edges = shapes.flatMap(({ parents }, index) =>
    [...new Set(parents)]
      .flatMap((parent) => keys.get(parent) ?? [])
      .map((from) => ({ from, to: `v${index}` })),
  );
  if (shapes.length > MOST.vertices || edges.length > MOST.edges) return undefined;

  const graph = new Graph().setGraph({
    rankdir: direction,
    nodesep: 12,
    ranksep: direction === 'LR' ? 64 : 40,
    marginx: 8,
    marginy: 16,
  });
  for (const key of keys.values()) graph.setNode(key, { ...box });
  for (const { from, to } of edges) graph.setEdge(from, to, {});
  layout(graph);

  const centreOf = (key: string): Point => graph.node(key);
  const reach = direction === 'LR' ? { x: box.width / 2, y: 0 } : { x: 0, y: box.height / 2 };
  const { width, height }: { width: number; height: number } = graph.graph();
  return {
    width,
    height,
    corners: [...keys.values()]
      .map(centreOf)
      .map(({ x, y }) => ({ x: x - box.width / 2, y: y - box.height / 2 })),
    edges: edges.map(({ from, to }) => {
      const { points }: { points: Point[] } = graph.edge(from, to);
      const [start, end] = [centreOf(from), centreOf(to)];
      // An edge that skips ranks has a point in each, which leads it past the boxes there.
      const between = points.slice(1, -1).filter((_, index) => index % 2 === 1);
      const passes = between.flatMap(({ x, y }) => [
        { x: x - reach.x, y: y - reach.y },
        { x: x + reach.x, y: y + reach.y },
      ]);
      return curveThrough(
        [
          { x: start.x + reach.x, y: start.y + reach.y },
          ...passes,
          { x: end.x - reach.x, y: end.y - reach.y },
        ],
        direction,
      );
    }),
  };
}

function curveThrough(points: Point[], direction: Direction): string {
  return points
    .map(({ x, y }, index) => {
      const last = points[index - 1];
      if (!last) return `M${x},${y}`;
      const [midX, midY] = [(last.x + x) / 2, (last.y + y) / 2];
      return `C${direction === 'LR' ? `${midX},${last.y} ${midX},${y}` : `${last.x},${midY} ${x},${midY}`} ${x},${y}`;
    })
    .join('');
}
