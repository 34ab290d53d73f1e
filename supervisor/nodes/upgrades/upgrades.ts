import type { Installer } from '../../../platform/installer.js';
import { VERSION } from '../../../platform/version.js';
import { nodeUpgradeCommand, nodeUpgradesCommand, type Upgrade } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { type Capability, handle, mapPage, rowsBefore, toPage } from '../../core/index.js';
import { requireNode } from '../fleet/names.js';
import { Rollout, type RolloutDeps, UPGRADE_ALERT } from './rollout.js';
import { type UpgradeRow, UpgradeTable } from './table.js';

const WORKFLOW = 'upgrade';

/** `node upgrade`: nodes take the agent that this supervisor serves, one at a time. */
export function createUpgrades(deps: Omit<RolloutDeps, 'table'> & { installer: Installer }): Capability {
  const { store, alerts, nodes, registry, installer } = deps;
  const table = new UpgradeTable(store);
  const rollout = new Rollout({ ...deps, table });

  registry.declare({
    type: WORKFLOW,
    describe: () => ({
      input: { version: VERSION },
      summary: "Bring the nodes to the supervisor's agent",
      attributes: {},
    }),
    onStopped: (id, how) => rollout.stop(id, `The workflow was ${how} in Temporal.`),
  });

  function recordOf(upgrade: Omit<UpgradeRow, 'position'>): Upgrade {
    const targets = table.nodesOf(upgrade.id).map(({ node, state, detail }) => ({ node, state, detail }));
    return { ...upgrade, nodes: targets, temporalUrl: registry.linkTo(upgrade.id).temporalUrl };
  }

  const upgrade = handle(nodeUpgradeCommand, ({ node }) => {
    const running = table.running();
    if (running) throw new HalError('upgrade_running', `Upgrade ${running.id} is still running.`);

    const chosen = node === undefined ? nodes.list() : [requireNode(node, nodes.list())];
    if (chosen.length === 0)
      throw new HalError('unknown_node', 'There is no node.', 'Add one with `halctl node invite`.');

    const added = table.add(VERSION, installer.checksum, chosen);
    registry.launch(WORKFLOW, { key: added.id });
    alerts.clear(UPGRADE_ALERT);
    return recordOf(added);
  });

  const list = handle(nodeUpgradesCommand, ({ after, limit }) =>
    mapPage(
      toPage(table.newestFirst(rowsBefore(after), limit + 1), limit, 'position'),
      ({ position: _, ...row }) => recordOf(row),
    ),
  );

  function restored(): void {
    const running = table.running();
    if (running) rollout.stop(running.id, 'The supervisor was restored from a backup.');
  }

  return { commands: [upgrade, list], activities: rollout.activities, restored };
}
