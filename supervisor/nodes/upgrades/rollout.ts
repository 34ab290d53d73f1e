import type { UpgradeActivities } from '../../../activities/index.js';
import type { NodeUpgrade } from '../../../protocol/commands/index.js';
import { codeOf, HalError } from '../../../protocol/errors.js';
import { nodeUpgradeEnded } from '../../../protocol/events/index.js';
import { upgradeAgent } from '../../../protocol/requests/index.js';
import type { WorkflowHandle } from '../../../protocol/temporal/index.js';
import type { Alerts, EventLog, Store, WorkflowRegistry } from '../../core/index.js';
import type { NodeTable } from '../fleet/table.js';
import type { Hub } from '../hub/hub.js';
import type { TurnRow, UpgradeTable } from './table.js';
import { isNewerThanSupervisor, NO_LAUNCHER } from './versions.js';

export const UPGRADE_ALERT = 'upgrade';

const NOT_BACK = "It has not come back, with the new agent or the old. See its agent's log.";

export interface RolloutDeps {
  store: Store;
  events: EventLog;
  alerts: Alerts;
  hub: Hub;
  nodes: NodeTable;
  registry: WorkflowRegistry;
  table: UpgradeTable;
}

type Outcome = [state: NodeUpgrade['state'], detail: string | null];

/** The steps of an upgrade. Its rows say where it stands, so a new generation of its workflow goes on from there. */
export class Rollout {
  readonly activities: UpgradeActivities = {
    nextToUpgrade: async (handle) => this.deps.store.transaction(() => this.next(handle)?.node ?? null),
    advanceUpgrade: (handle) => this.advance(handle),
    giveUpUpgrade: async (handle) => this.endTurn(handle, ['failed', NOT_BACK]),
  };

  constructor(private readonly deps: RolloutDeps) {}

  /** Call inside a transaction. */
  stop(id: string, why: string): void {
    const { table, registry } = this.deps;
    for (const { nodeId, state } of table.turnsOf(id))
      if (state === 'pending' || state === 'upgrading') table.setTurn(id, nodeId, 'skipped', why);
    table.setState(id, 'stopped');
    registry.close(id);
  }

  private next(handle: WorkflowHandle): TurnRow | undefined {
    const { table, registry } = this.deps;
    const upgrade = table.find(handle.key);
    if (!upgrade || !registry.current(handle)) return undefined;

    for (const turn of table.turnsOf(upgrade.id)) {
      if (turn.state === 'upgrading') return turn;
      if (turn.state !== 'pending') continue;

      const passedOver = this.reasonToPassOver(turn.nodeId, upgrade.build);
      table.setTurn(upgrade.id, turn.nodeId, ...(passedOver ?? ['upgrading', null]));
      if (!passedOver) return turn;
    }
    table.setState(upgrade.id, 'done');
    registry.close(upgrade.id);
    return undefined;
  }

  private reasonToPassOver(nodeId: string, build: string): Outcome | undefined {
    const { nodes, hub } = this.deps;
    const node = nodes.get(nodeId);
    if (node?.build === build) return ['current', null];
    if (node && isNewerThanSupervisor(node.version))
      return ['skipped', `Its agent, ${node.version}, is newer than the supervisor.`];
    if (!hub.isConnected(nodeId)) return ['skipped', 'It is offline. Upgrade again when it is back.'];
    return nodes.canUpgrade(nodeId) ? undefined : ['skipped', NO_LAUNCHER];
  }

  private async advance(handle: WorkflowHandle): Promise<boolean> {
    const { hub, table } = this.deps;
    const [upgrade, turn] = [table.find(handle.key), this.turnOf(handle)];
    if (!upgrade || !turn) return true;

    const outcome = await hub
      .request(turn.nodeId, upgradeAgent, `upgrade/${upgrade.id}`, {
        build: upgrade.build,
        upgradeId: upgrade.id,
      })
      .then(
        ({ state, why }): Outcome | undefined => (state === 'under_way' ? undefined : [state, why]),
        (error: unknown): Outcome | undefined =>
          codeOf(error) === 'node_offline' ? undefined : ['failed', HalError.from(error).explanation],
      );
    if (outcome) this.endTurn(handle, outcome);
    return outcome !== undefined;
  }

  private endTurn(handle: WorkflowHandle, [state, detail]: Outcome): void {
    const { store, events, alerts, table } = this.deps;
    const { key: id } = handle;
    const turn = this.turnOf(handle);
    if (!turn) return;

    store.transaction(() => {
      table.setTurn(id, turn.nodeId, state, detail);
      events.record(
        nodeUpgradeEnded,
        { node: { id: turn.nodeId, name: turn.node } },
        { upgradeId: id, state, detail },
      );
      if (state === 'upgraded') return;

      this.stop(id, `The upgrade stopped at ${turn.node}.`);
      alerts.raise(UPGRADE_ALERT, {
        message: `Upgrade ${id} stopped at ${turn.node}, which has ${state.replace('_', ' ')}. ${detail}`,
        hint: 'Mend that, then `halctl node upgrade` again.',
      });
    });
  }

  private turnOf(handle: WorkflowHandle): TurnRow | undefined {
    const { table, registry } = this.deps;
    return !registry.current(handle)
      ? undefined
      : table.turnsOf(handle.key).find(({ state }) => state === 'upgrading');
  }
}
