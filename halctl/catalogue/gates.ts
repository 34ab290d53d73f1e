import { pause } from '../../platform/waiting.js';
import { runCommand } from '../../protocol/commands/index.js';
import { Run } from '../../protocol/records.js';
import { CHECKING_GATES } from '../../protocol/records/gates.js';
import type { Client } from '../client/client.js';

const PATIENCE_MS = 5000;
const INTERVAL_MS = 100;

/** Most gates answer at once, and whoever has just typed the command should hear them before walking away. */
export async function awaitGates(result: unknown, client: Client): Promise<Run> {
  let run = Run.parse(result);
  const deadline = performance.now() + PATIENCE_MS;
  try {
    while (run.reason === CHECKING_GATES && performance.now() < deadline) {
      await pause(INTERVAL_MS);
      run = (await client.call(runCommand, { id: run.id })).result;
    }
  } catch {
    // The command itself has succeeded, and must not look as if it should be repeated.
  }
  return run;
}
