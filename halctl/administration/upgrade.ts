import * as Flags from '@oclif/core/flags';
import * as z from 'zod';
import { pause } from '../../platform/waiting.js';
import { nodeUpgradeCommand, nodeUpgradesCommand } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import { pageOf } from '../../protocol/records.js';
import type { Extension, Invocation } from '../catalogue/extension.js';
import { Watcher } from '../client/watcher.js';
import { EXIT } from '../failure.js';

const LOOK_EVERY_MS = 500;

export const upgradeExtension: Extension = {
  flags: {
    wait: Flags.boolean({ description: 'Wait for its end; exit 0 only if every node has the new agent' }),
  },
  examples: ['node upgrade --wait'],
  mode: { flag: 'wait', run: upgradeAndWait },
};

async function upgradeAndWait({ input, json, client, terminal }: Invocation): Promise<number> {
  const watcher = new Watcher(client, terminal);
  let { result: upgrade, raw } = await client.call(nodeUpgradeCommand, input);
  const { id } = upgrade;
  if (!json) terminal.print(`Following upgrade ${id}. Ctrl-C stops waiting; the upgrade goes on.`);

  while (upgrade.state === 'running') {
    await pause(LOOK_EVERY_MS);
    // Somebody may have begun the next one meanwhile.
    const newest = await watcher.query(nodeUpgradesCommand, { limit: 5 });
    const index = newest.result.items.findIndex((item) => item.id === id);
    const found = newest.result.items[index];
    if (!found)
      throw new HalError(
        'unknown_target',
        `The supervisor no longer has upgrade ${id}.`,
        'See `halctl node upgrades`.',
      );
    upgrade = found;
    raw = pageOf(z.unknown()).parse(newest.raw).items[index];
  }

  if (json) terminal.printJson(raw);
  else terminal.printCard(nodeUpgradeCommand.view(upgrade, {}, new Date()));
  return nodeUpgradeCommand.passed?.(upgrade) ? EXIT.fine : EXIT.refused;
}
