import { pollFor } from '../../platform/waiting.js';
import { runCommand } from '../../protocol/commands/index.js';
import { Run } from '../../protocol/records.js';
import { CHECKING_GATES } from '../../protocol/records/gates.js';
import type { Client } from '../client/client.js';

const PATIENCE = { timeoutMs: 5000, intervalMs: 100 };

/** Most gates answer at once, and whoever has just typed the command should hear them before walking away. */
export async function awaitGates(result: unknown, client: Client): Promise<Run> {
  const run = Run.parse(result);
  if (run.reason !== CHECKING_GATES) return run;

  async function checked(): Promise<Run | false> {
    const { result: later } = await client.call(runCommand, { id: run.id });
    return later.reason !== CHECKING_GATES && later;
  }
  // The command itself has succeeded, and must not look as if it should be repeated.
  return (await pollFor(checked, PATIENCE).catch(() => undefined)) || run;
}
