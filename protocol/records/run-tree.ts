import type { Run } from './index.js';

export interface TreeRow<Entry> {
  run: Entry;
  /** 0 for a run whose parent is not listed. */
  depth: number;
}

/** Orders runs depth-first, with children oldest first. Top-level runs keep their order. */
export function inTreeOrder<Entry extends Pick<Run, 'id' | 'parentId' | 'createdAt'>>(
  runs: Entry[],
): TreeRow<Entry>[] {
  const children = new Map(runs.map(({ id }): [string, Entry[]] => [id, []]));
  for (const run of runs.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt)))
    children.get(run.parentId ?? '')?.push(run);

  const flatten = (run: Entry, depth: number): TreeRow<Entry>[] => [
    { run, depth },
    ...(children.get(run.id) ?? []).flatMap((child) => flatten(child, depth + 1)),
  ];
  return runs.filter(({ parentId }) => !children.has(parentId ?? '')).flatMap((run) => flatten(run, 0));
}
