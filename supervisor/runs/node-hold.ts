import type { Node } from '../../protocol/records/index.js';
import type { Hold } from '../../protocol/temporal/index.js';
import type { StoredRun } from './run.js';

export const NODE_HOLD = 'node';

/** What keeps a node from serving a run. */
export function nodeHold(
  { name, status, draining, needsUpgrade }: Node,
  run: Pick<StoredRun, 'sessionId' | 'staysOnNode'>,
): Hold | null {
  if (draining && !run.staysOnNode)
    return {
      state: null,
      reason: 'no_node',
      detail: `Node ${name} is draining, and no other node has the project.`,
    };
  if (status !== 'offline' && !needsUpgrade) return null;

  const detail =
    status === 'offline'
      ? `Node ${name} is offline. The run goes on when it returns.`
      : `The agent of node ${name} is too old. The run goes on after \`halctl node upgrade\`.`;
  return { state: null, reason: run.sessionId === null ? 'no_node' : 'node_offline', detail };
}
