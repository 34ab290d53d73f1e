import type { Channels } from '../chat/index.js';
import { type Group, TEMPORAL_ALERT } from '../core/index.js';
import type { OrchestrationServices } from '../orchestration/index.js';
import { createBackups } from './backup/backups.js';
import { resyncAfterRestore } from './backup/resync.js';
import { createDoctor } from './doctor/doctor.js';
import { STORAGE_ALERT, watchForFullDisk } from './full-disk.js';
import { createRetention } from './retention/retention.js';
import { drainHandler } from './retirement/drain.js';
import { removeHandler } from './retirement/remove.js';
import { logChanges } from './telemetry/logs.js';
import { createMetrics } from './telemetry/metrics.js';

export function opsGroup(
  lower: OrchestrationServices & { channels: Channels },
): Group<{ failingParts: () => string[] }> {
  const { alerts, workflows } = lower;
  const failingParts = (): string[] =>
    [TEMPORAL_ALERT, STORAGE_ALERT].filter(
      (part) => alerts.isRaised(part) || (part === TEMPORAL_ALERT && !workflows.isReachable),
    );

  return {
    services: { failingParts },
    capabilities: {
      fullDisk: watchForFullDisk(lower),
      backups: createBackups(lower),
      restore: resyncAfterRestore(lower),
      retention: createRetention(lower),
      retirement: { commands: [drainHandler(lower), removeHandler(lower)] },
      doctor: createDoctor(lower),
      log: logChanges(lower),
      metrics: createMetrics({ ...lower, failingParts }),
    },
  };
}
