import { backoffMs, pause } from '../../../platform/waiting.js';
import type { Chat, ChatListener } from './port.js';

const RETRY = { firstMs: 1000, ceilingMs: 3_600_000 };

/** Tells a service which commands to offer. It never rejects, as buttons, replies and an earlier menu work without it. */
export async function publishMenu(
  publish: () => Promise<unknown>,
  chat: Pick<Chat, 'explain'>,
  listener: Pick<ChatListener, 'onMenuError'>,
  signal: AbortSignal,
): Promise<void> {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      await publish();
      return;
    } catch (error) {
      listener.onMenuError(error);
      const { kind, retryAfterMs } = chat.explain(error);
      if (kind === 'message' || kind === 'setup') return;
      await pause(Math.max(retryAfterMs, backoffMs(failures, RETRY)), signal);
    }
  }
}
