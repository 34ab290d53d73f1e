import type { Run } from '../records.js';

export interface Placed<Entry> {
  run: Entry;
  /** 0 for a run whose parent is not listed. */
  depth: number;
}

/** Puts each run's children after it, oldest first. The others keep their order. */
export function inTreeOrder<Entry extends Pick<Run, 'id' | 'parentId' | 'createdAt'>>(
  runs: Entry[],
): Placed<Entry>[] {
  const children = new Map(runs.map(({ id }): [string, Entry[]] => [id, []]));
  for (const run of runs.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt)))
    children.get(run.parentId ?? '')?.push(run);

  const place = (run: Entry, depth: number): Placed<Entry>[] => [
    { run, depth },
    ...(children.get(run.id) ?? []).flatMap((child) => place(child, depth + 1)),
  ];
  return runs.filter(({ parentId }) => !children.has(parentId ?? '')).flatMap((run) => place(run, 0));
}
