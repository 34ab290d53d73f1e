import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../../protocol/errors.js';
import type { NodeAlert } from '../../../protocol/wire.js';
import { type Capability, type CoreServices, on } from '../../core/index.js';
import { heartbeatReceived, nodeRemoved } from '../hooks.js';
import type { NodeTable } from './table.js';

const prefixOf = (nodeId: string): string => `node/${encodeURIComponent(nodeId)}/`;

/** Shows what each node's latest heartbeat says needs attention. */
export function showNodeAlerts({
  alerts,
  nodes,
  teams,
  log,
}: CoreServices & { nodes: NodeTable }): Capability {
  const shown = new Map<string, NodeAlert[]>();

  function show(nodeId: string, told: NodeAlert[]): void {
    if (isDeepStrictEqual(shown.get(nodeId), told)) return;
    const node = nodes.get(nodeId);
    if (!node || nodes.isRemoved(nodeId)) return;

    const subject = { node, teams: teams.namesOf(node.projects) };
    try {
      alerts.replaceAll(
        prefixOf(nodeId),
        told.map((alert) => ({ ...alert, message: `Node ${node.name}: ${alert.message}`, subject })),
      );
      shown.set(nodeId, told);
    } catch (error) {
      log.error(`A node's alert cannot be recorded: ${messageOf(error)}`);
    }
  }

  return {
    hookHandlers: [
      on(heartbeatReceived, (nodeId, frame) => show(nodeId, frame.alerts ?? [])),
      on(nodeRemoved, (nodeId) => {
        shown.delete(nodeId);
        alerts.clearOthers(prefixOf(nodeId));
      }),
    ],
  };
}
