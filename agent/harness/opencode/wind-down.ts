import { awakeMs } from '../../../platform/awake-clock.js';
import { pause, pollFor } from '../../../platform/waiting.js';

/** How long an interrupt waits for an answer that has begun, and for one that has not. */
const ANSWER_MS = 5000;
const FIRST_BYTE_MS = 1500;
/** Finding a session's commands reads every process, so it is done less often than looking at the calls. */
const END_COMMANDS_EVERY_MS = 400;

/** `settled` has no call whose tokens an abort would lose. `silent` has only calls that the provider has not begun to answer. */
export type CallProgress = 'settled' | 'answering' | 'silent';

/**
 * An abort loses the tokens of a call that opencode has not finished with, so an interrupt gives those a moment. No tool begins
 * meanwhile. What is still open then is estimated.
 */
export async function letCallsSettle(
  look: () => Promise<CallProgress>,
  endCommands: () => Promise<void>,
): Promise<void> {
  const [startedAt, over] = [awakeMs(), new AbortController()];
  let endedAt = -Infinity;
  async function isOver(): Promise<boolean> {
    const progress = await look().catch(() => 'settled');
    if (progress === 'settled' || (progress === 'silent' && awakeMs() - startedAt > FIRST_BYTE_MS))
      return true;
    if (awakeMs() - endedAt >= END_COMMANDS_EVERY_MS) {
      endedAt = awakeMs();
      await endCommands();
    }
    return false;
  }
  const settled = pollFor(isOver, { timeoutMs: ANSWER_MS, signal: over.signal });
  await Promise.race([settled, pause(ANSWER_MS, over.signal)]).finally(() => over.abort());
}

/** Of a session with its descendants. */
export function progressOfAll(each: CallProgress[]): CallProgress {
  return (['answering', 'silent'] as const).find((progress) => each.includes(progress)) ?? 'settled';
}
