import type { Activities } from '../../activities/index.js';
import type { CommandHandler, DownloadHandler } from './commands/handler.js';

export interface Restore {
  backupAt: string;
  /** Higher than any epoch or generation that can have been given out since the backup. */
  fresh: number;
}

/**
 * What a folder of the supervisor adds to the whole. Its tables and projections it sets up by itself,
 * when it is made; it writes nothing before `start`.
 */
export interface Capability {
  commands?: CommandHandler[];
  downloads?: DownloadHandler[];
  activities?: Partial<Activities>;
  /** The database is a backup that was just put in place. It runs before `start`, in one transaction with all others. */
  restored?(restore: Restore): void;
  start?(): void | Promise<void>;
  stop?(): void | Promise<void>;
}
