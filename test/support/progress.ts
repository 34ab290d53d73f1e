import * as z from 'zod';
import { RecordFolder } from '../../agent/storage/record-folder.js';
import type { TestNode } from './nodes.js';
import type { Stack } from './stack.js';

/** Waits until a node has seen that a project's PROGRESS.md does not say done. */
export async function seesWorkInProgress({ machine, api }: Stack, node: TestNode, project: string) {
  const seen = new RecordFolder(machine.path(`${node.name}/data/progress`), z.object({ done: z.boolean() }));
  const key = `${node.clone(project).directory}/.context`;
  await api.until('the node to see work in progress', () => seen.get(key)?.done === false);
}

export async function setDoneByHand(stack: Stack, node: TestNode, project: string) {
  node.clone(project).write({ '.context/PROGRESS.md': 'Status: in_progress\n' });
  await seesWorkInProgress(stack, node, project);
  node.clone(project).write({ '.context/PROGRESS.md': 'Status: done\n\nThe parser is finished.\n' });
}
