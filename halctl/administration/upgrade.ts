import * as Flags from '@oclif/core/flags';
import * as z from 'zod';
import { pause } from '../../platform/waiting.js';
import { nodeUpgradeCommand, nodeUpgradesCommand } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import { pageOf } from '../../protocol/records/index.js';
import type { CommandExtension, CommandContext } from '../catalogue/extension.js';
import { ReconnectingClient } from '../client/reconnecting-client.js';
import { EXIT } from '../errors.js';

const POLL_INTERVAL_MS = 500;

export const upgradeExtension: CommandExtension = {
  flags: {
    wait: Flags.boolean({ description: 'Wait for its end; exit 0 only if every node has the new agent' }),
  },
  examples: ['node upgrade --wait'],
  override: { flag: 'wait', run: upgradeAndWait },
};

async function upgradeAndWait({ input, json, client, terminal }: CommandContext): Promise<number> {
  const reconnecting = new ReconnectingClient(client, terminal);
  let { result: upgrade, raw } = await client.call(nodeUpgradeCommand, input);
  const { id } = upgrade;
  if (!json) terminal.print(`Following upgrade ${id}. Ctrl-C stops waiting; the upgrade goes on.`);

  while (upgrade.state === 'running') {
    await pause(POLL_INTERVAL_MS);
    // Fetch several, because a newer upgrade may have started since.
    const newest = await reconnecting.query(nodeUpgradesCommand, { limit: 5 });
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
  return nodeUpgradeCommand.passed?.(upgrade) ? EXIT.ok : EXIT.failed;
}
