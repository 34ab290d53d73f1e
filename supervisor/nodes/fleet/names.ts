import { HalError } from '../../../protocol/errors.js';
import type { Node } from '../../../protocol/records/index.js';
import { didYouMean, matchName } from '../../../protocol/text.js';

export function requireProject(typed: string, known: string[]): string {
  const project = matchName(typed, known);
  if (project !== undefined) return project;

  const hint =
    known.length === 0 ? 'Add one with `halctl up <directory>`, or to the config of an agent.' : undefined;
  throw new HalError(
    'unknown_project',
    `No node has a project "${typed}".`,
    didYouMean(typed, known) ?? hint,
  );
}

export function requireNode(typed: string, nodes: Node[]): Node {
  const names = nodes.map(({ name }) => name);
  const wanted = matchName(typed, names);
  const node = nodes.find(({ name }) => name === wanted);
  if (node) return node;
  throw new HalError('unknown_node', `There is no node "${typed}".`, didYouMean(typed, names));
}
