import type { PromptResponse } from '@agentclientprotocol/sdk/unstable';
import { pause, pollFor } from '../../../platform/waiting.js';
import type { AcpClient } from './client.js';
import type { UpdateTranslator } from './update-translator.js';

const ADMISSION_MS = 5000;
/** ACP does not signal the end of such work. A cost update or this much silence counts as the end. */
const QUIET_MS = 30_000;
const QUIET_AFTER_CANCEL_MS = 3000;
const CANCEL_TIMEOUT_MS = 12_000;

/** Applies brakes and budgets to work that an ACP agent starts by itself, as when a background command ends. */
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
