import type { Logger } from '../../platform/log.js';
import { pause } from '../../platform/waiting.js';

const INTERVAL_MS = 6 * 60 * 60_000;

export type IsOpenRun = (runId: string) => boolean;

/** A part of the agent that keeps something for each run, session or request. */
export interface Prunable {
  /** The records of an open run stay, however old. */
  prune(isOpenRun: IsOpenRun): void;
}

/** Prunes now, and then for as long as the agent runs. */
export async function keepPruning(
  parts: Prunable[],
  isOpenRun: IsOpenRun,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    for (const part of parts) {
      try {
        part.prune(isOpenRun);
      } catch (err) {
        log.warn({ err }, 'Old records could not be deleted.');
      }
    }
    await pause(INTERVAL_MS, signal);
  }
}
