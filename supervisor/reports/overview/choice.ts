import type { Node } from '../../../protocol/records/index.js';

type Listed = Pick<Node, 'id' | 'name' | 'status' | 'projects'>;

function fold(text: string): string {
  return text.normalize('NFC').toLowerCase();
}

/** The nodes that match a search, with the one of that name first, then those at work, then those in trouble. Ties keep their order. */
export function chooseNodes<Item extends Listed>(nodes: Item[], atWork: Set<string>, search: string): Item[] {
  const wanted = fold(search.trim());
  const rank = ({ id, name, status }: Item): number =>
    fold(name) === wanted ? -1 : (atWork.has(id) ? 0 : 2) + (status === 'online' ? 1 : 0);
  return nodes
    .filter(({ name, status, projects }) =>
      [name, status, ...projects].some((text) => fold(text).includes(wanted)),
    )
    .toSorted((a, b) => rank(a) - rank(b));
}
