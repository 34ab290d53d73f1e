// Running the supervisor itself: backups, retention, metrics and the doctor.

export { takeBackupMark } from './backup/archive.js';
export { restoreInto } from './backup/restore.js';
export { opsGroup } from './group.js';
