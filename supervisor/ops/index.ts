// Running the supervisor itself: backups, retention, metrics and the doctor.

export { takeBackupMark } from './backup/archive.js';
export { createBackups } from './backup/backups.js';
export { CatchUp } from './backup/catch-up.js';
export { restoreInto } from './backup/restore.js';
export { createDoctor } from './doctor/doctor.js';
export { STORAGE_ALERT, StorageWatch } from './full-disk.js';
export { createRetention } from './retention/retention.js';
export { createRetirement } from './retirement/retirement.js';
export { logChanges } from './telemetry/logs.js';
export { createMetrics } from './telemetry/metrics.js';
