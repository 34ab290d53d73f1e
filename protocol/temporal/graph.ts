// The one graph module, for projects that depend on each other and for the tasks of a plan.

/** Each vertex with its parents. A parent need have no entry of its own. */
export type Graph = ReadonlyMap<string, readonly string[]>;

/** A path that leads from a vertex through its parents back to itself, if there is one. */
export function findCycle(graph: Graph): string[] | undefined {
  const ordered = new Set(parentsFirst(graph));
  // Whatever could not be ordered has a parent that could not either, so following those must go round.
  const path: string[] = [];
  let vertex = [...graph.keys()].find((name) => !ordered.has(name));
  while (vertex !== undefined && !path.includes(vertex)) {
    path.push(vertex);
    vertex = graph.get(vertex)?.find((parent) => !ordered.has(parent));
  }
  return vertex === undefined ? undefined : [...path.slice(path.indexOf(vertex)), vertex];
}

export function describeCycle(cycle: string[]): string {
  return cycle.join(' -> ');
}

/** Every vertex after all its parents. Those in or below a cycle are left out. */
export function parentsFirst(graph: Graph): string[] {
  const vertices = [...new Set([...graph.keys(), ...[...graph.values()].flat()])];
  const awaited = new Map(vertices.map((vertex) => [vertex, new Set(graph.get(vertex))]));
  const children = new Map(vertices.map((vertex): [string, string[]] => [vertex, []]));
  for (const [vertex, parents] of awaited) for (const parent of parents) children.get(parent)?.push(vertex);

  const order = vertices.filter((vertex) => awaited.get(vertex)?.size === 0);
  // The loop also visits what it appends.
  for (const vertex of order) {
    for (const child of children.get(vertex) ?? []) {
      awaited.get(child)?.delete(vertex);
      if (awaited.get(child)?.size === 0) order.push(child);
    }
  }
  return order;
}

/** Works out a value for each vertex from those of its parents. */
export function flow<Value>(
  graph: Graph,
  valueOf: (vertex: string, parents: Value[]) => Value,
): Map<string, Value> {
  const values = new Map<string, Value>();
  for (const vertex of parentsFirst(graph)) {
    const parents = [...new Set(graph.get(vertex))].map((parent) => values.get(parent));
    values.set(
      vertex,
      valueOf(
        vertex,
        parents.filter((value) => value !== undefined),
      ),
    );
  }
  return values;
}
