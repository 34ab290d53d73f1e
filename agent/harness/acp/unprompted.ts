import type { PromptResponse } from '@agentclientprotocol/sdk/unstable';
import { pause, pollFor } from '../../../platform/waiting.js';
import type { AcpClient } from './client.js';
import type { UpdateTranslator } from './update-translator.js';

const ADMISSION_MS = 5000;
/** Such work has no end in the protocol. A cost tells it, or else silence. */
const QUIET_MS = 30_000;
const QUIET_AFTER_CANCEL_MS = 3000;
const CANCEL_TIMEOUT_MS = 12_000;

/** Sees through work that an agent has begun by itself, as when a background command ends. Brakes and budgets hold for that too. */
export async function superviseUnprompted(
  client: AcpClient,
  translator: UpdateTranslator,
  admission: Promise<boolean>,
  stopped: AbortSignal,
): Promise<PromptResponse> {
  const isOver = (quietMs: number): boolean => !client.process.isAlive || translator.seemsFinished(quietMs);

  if (await Promise.race([admission, pause(ADMISSION_MS)])) {
    if (await pollFor(() => isOver(QUIET_MS), { timeoutMs: Infinity, intervalMs: 200, signal: stopped }))
      return { stopReason: 'end_turn' };
  }
  await client.cancel();
  if (!(await pollFor(() => isOver(QUIET_AFTER_CANCEL_MS), { timeoutMs: CANCEL_TIMEOUT_MS })))
    await client.process.end('did not end its turn');
  return { stopReason: 'cancelled' };
}
