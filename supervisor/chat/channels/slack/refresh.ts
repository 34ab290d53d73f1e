import type * as Bolt from '@slack/bolt';
import * as z from 'zod';
import { jsonIn } from '../../../../protocol/input/json.js';

/** The client's event for each frame, which its own listener turns into all the others. */
const FRAME = 'ws_message';

const RefreshNotice = z.object({
  type: z.literal('disconnect'),
  reason: z.enum(['warning', 'refresh_requested']),
});

/**
 * Slack replaces a connection every few hours, and announces that. With its own reconnection off, the client would hang
 * up at the notice. This keeps the first notice from it, and starts it again: it then serves both until the old one ends.
 */
export function overlapOnRefresh(
  client: Bolt.SocketModeReceiver['client'],
  onFailure: (error: unknown) => void,
): void {
  const listeners = client.listeners(FRAME);
  const replaced = new WeakSet<object>();
  client.removeAllListeners(FRAME).on(FRAME, (data: unknown, isBinary: boolean, socket: object) => {
    const isNotice = typeof data === 'string' && RefreshNotice.safeParse(jsonIn(data)).success;
    if (isNotice && !replaced.has(socket)) {
      replaced.add(socket);
      client.start().catch(onFailure);
    } else for (const listener of listeners) listener(data, isBinary, socket);
  });
}
