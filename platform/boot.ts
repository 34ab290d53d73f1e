import { uptime } from 'node:os';
import { identify } from './processes.js';

export interface Boot {
  /** Tells a new boot from a clock that was set. */
  id: string | undefined;
  at: number;
}

export function currentBoot(): Boot {
  return { id: identify(1)?.startedAt, at: Date.now() - uptime() * 1000 };
}
