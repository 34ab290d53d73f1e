export { takeBackupMark } from './archive.js';
export { createBackups } from './backups.js';
export { CatchUp } from './catch-up.js';
export { restoreInto } from './restore.js';
export { RESTORE_HOLD } from './reconcile.js';
