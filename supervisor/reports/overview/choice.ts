import type { Node } from '../../../protocol/records/index.js';

type Listed = Pick<Node, 'id' | 'name' | 'status' | 'projects'>;

function normalize(text: string): string {
  return text.normalize('NFC').toLowerCase();
}

/** The nodes that match a search: an exact name first, then those with live runs, then those not online. */
export function chooseNodes<Item extends Listed>(nodes: Item[], busy: Set<string>, search: string): Item[] {
  const wanted = normalize(search.trim());
  const rank = ({ id, name, status }: Item): number =>
    normalize(name) === wanted ? -1 : (busy.has(id) ? 0 : 2) + (status === 'online' ? 1 : 0);
  return nodes
    .filter(({ name, status, projects }) =>
      [name, status, ...projects].some((text) => normalize(text).includes(wanted)),
    )
    .toSorted((a, b) => rank(a) - rank(b));
}
