import { backoffMs, pause } from '../../platform/waiting.js';
import { HalError } from '../../protocol/errors.js';
import type { Harness } from '../harness/index.js';

/** A plugin retries after each refusal, so refusals back off. */
const REFUSAL_BACKOFF = { firstMs: 100, ceilingMs: 10 * 60_000 };

/** Refuses the model calls of sessions that Hal has ended, which an auto-continue plugin would revive. */
export class OrphanModelCalls {
  private readonly refusals = new Map<string, number>();

  constructor(private readonly isHalSession: (sessionId: string) => boolean) {}

  /** Throws for a session that Hal started, or a subagent of one. A person's own session may go on. */
  async admit(harness: Harness, sessionId: string): Promise<void> {
    if (!(await this.descendsFromHal(harness, sessionId))) return;

    const refusals = this.refusals.get(sessionId) ?? 0;
    this.refusals.set(sessionId, refusals + 1);
    await pause(backoffMs(refusals, REFUSAL_BACKOFF));
    throw new HalError(
      'run_finished',
      'Hal has ended this session. To go on from it, fork it or start a run.',
    );
  }

  /** A session that still calls only begins its backoff again. */
  prune(): void {
    this.refusals.clear();
  }

  async descendsFromHal(harness: Harness, sessionId: string): Promise<boolean> {
    if (this.isHalSession(sessionId)) return true;
    const parentId = await harness.parentOf(sessionId);
    return parentId !== null && this.descendsFromHal(harness, parentId);
  }
}
