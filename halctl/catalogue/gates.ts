import { pollFor } from '../../platform/waiting.js';
import { runCommand } from '../../protocol/commands/index.js';
import { Run } from '../../protocol/records/index.js';
import { CHECKING_GATES } from '../../protocol/records/gates.js';
import type { Client } from '../client/client.js';

const POLLING = { timeoutMs: 5000, intervalMs: 100 };

/** Waits briefly for a run's gates. Most finish at once, and the user should see a failure before walking away. */
export async function waitForGates(result: unknown, client: Client): Promise<Run> {
  const run = Run.parse(result);
  if (run.reason !== CHECKING_GATES) return run;

  async function fetchIfChecked(): Promise<Run | false> {
    const { result: latest } = await client.call(runCommand, { id: run.id });
    return latest.reason !== CHECKING_GATES && latest;
  }
  // Errors are ignored: the command has succeeded, and a failure here would invite the user to repeat it.
  return (await pollFor(fetchIfChecked, POLLING).catch(() => undefined)) || run;
}
