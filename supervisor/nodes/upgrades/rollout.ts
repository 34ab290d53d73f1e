import type { UpgradeActivities } from '../../../activities/index.js';
import type { NodeUpgrade } from '../../../protocol/commands/index.js';
import { codeOf, HalError } from '../../../protocol/errors.js';
import { nodeUpgradeEnded } from '../../../protocol/events/index.js';
import { upgradeAgent } from '../../../protocol/requests/index.js';
import type { WorkflowHandle } from '../../../protocol/temporal/index.js';
import type { CoreServices } from '../../core/index.js';
import type { NodeTable } from '../fleet/table.js';
import type { Hub } from '../hub/hub.js';
import type { NodeUpgradeRow, UpgradeTable } from './table.js';
import { isNewerThanSupervisor, NO_LAUNCHER } from './versions.js';

export const UPGRADE_ALERT = 'upgrade';

const NOT_BACK = "It has not come back, with the new agent or the old. See its agent's log.";

export type RolloutDeps = CoreServices & { hub: Hub; nodes: NodeTable; table: UpgradeTable };

type Outcome = [state: NodeUpgrade['state'], detail: string | null];

/** The steps of an upgrade. Its rows say where it stands, so a new generation of its workflow goes on from there. */
export class Rollout {
  readonly activities: UpgradeActivities = {
    nextToUpgrade: async (handle) => this.deps.store.transaction(() => this.next(handle)?.node ?? null),
    advanceUpgrade: (handle) => this.advance(handle),
    giveUpUpgrade: async (handle) => this.finishNode(handle, ['failed', NOT_BACK]),
  };

  constructor(private readonly deps: RolloutDeps) {}

  /** Call inside a transaction. */
  stop(id: string, why: string): void {
    const { table, registry } = this.deps;
    for (const { nodeId, state } of table.nodesOf(id))
      if (state === 'pending' || state === 'upgrading') table.setNodeState(id, nodeId, 'skipped', why);
    table.setState(id, 'stopped');
    registry.close(id);
  }

  private next(handle: WorkflowHandle): NodeUpgradeRow | undefined {
    const { table, registry } = this.deps;
    const upgrade = table.find(handle.key);
    if (!upgrade || !registry.current(handle)) return undefined;

    for (const target of table.nodesOf(upgrade.id)) {
      if (target.state === 'upgrading') return target;
      if (target.state !== 'pending') continue;

      const skipped = this.reasonToSkip(target.nodeId, upgrade.build);
      table.setNodeState(upgrade.id, target.nodeId, ...(skipped ?? ['upgrading', null]));
      if (!skipped) return target;
    }
    table.setState(upgrade.id, 'done');
    registry.close(upgrade.id);
    return undefined;
  }

  private reasonToSkip(nodeId: string, build: string): Outcome | undefined {
    const { nodes, hub } = this.deps;
    const node = nodes.get(nodeId);
    if (node?.build === build) return ['current', null];
    if (node && isNewerThanSupervisor(node.version))
      return ['skipped', `Its agent, ${node.version}, is newer than the supervisor.`];
    if (!hub.isConnected(nodeId)) return ['skipped', 'It is offline. Upgrade again when it is back.'];
    return nodes.canUpgrade(nodeId) ? undefined : ['skipped', NO_LAUNCHER];
  }

  /** Gives whether the node's turn has ended. */
  private async advance(handle: WorkflowHandle): Promise<boolean> {
    const { hub, table } = this.deps;
    const [upgrade, target] = [table.find(handle.key), this.upgradingNodeOf(handle)];
    if (!upgrade || !target) return true;

    const outcome = await hub
      .request(target.nodeId, upgradeAgent, `upgrade/${upgrade.id}`, {
        build: upgrade.build,
        upgradeId: upgrade.id,
      })
      .then(
        ({ state, why }): Outcome | undefined => (state === 'under_way' ? undefined : [state, why]),
        (error: unknown): Outcome | undefined =>
          codeOf(error) === 'node_offline' ? undefined : ['failed', HalError.from(error).explanation],
      );
    if (outcome) this.finishNode(handle, outcome);
    return outcome !== undefined;
  }

  private finishNode(handle: WorkflowHandle, [state, detail]: Outcome): void {
    const { store, events, alerts, table } = this.deps;
    const { key: id } = handle;
    const target = this.upgradingNodeOf(handle);
    if (!target) return;

    store.transaction(() => {
      table.setNodeState(id, target.nodeId, state, detail);
      events.record(
        nodeUpgradeEnded,
        { node: { id: target.nodeId, name: target.node } },
        { upgradeId: id, state, detail },
      );
      if (state === 'upgraded') return;

      this.stop(id, `The upgrade stopped at ${target.node}.`);
      alerts.raise(UPGRADE_ALERT, {
        message: `Upgrade ${id} stopped at ${target.node}, which has ${state.replace('_', ' ')}. ${detail}`,
        hint: 'Mend that, then `halctl node upgrade` again.',
      });
    });
  }

  private upgradingNodeOf(handle: WorkflowHandle): NodeUpgradeRow | undefined {
    const { table, registry } = this.deps;
    return !registry.current(handle)
      ? undefined
      : table.nodesOf(handle.key).find(({ state }) => state === 'upgrading');
  }
}
