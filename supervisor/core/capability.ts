import type { Activities } from '../../activities/index.js';
import type { CommandHandler, DownloadHandler } from './commands/handler.js';
import type { Projection } from './events/projector.js';
import type { HookHandler } from './hooks.js';

export interface Restore {
  backupAt: string;
  /** The new value for runs' epochs and workflows' generations. It is higher than any issued since the backup. */
  fresh: number;
}

/** What a feature adds to the supervisor. It migrates its tables when it is made, and writes nothing before `start`. */
export interface Capability {
  commands?: CommandHandler[];
  downloads?: DownloadHandler[];
  activities?: Partial<Activities>;
  /** They apply events to its tables. If one throws, only this capability falls behind, and it catches up. */
  projections?: Projection[];
  /** They run inside other capabilities' changes. If one throws, that change fails. */
  hookHandlers?: HookHandler[];
  /** The database is a backup that was just put in place. It runs before `start`, in one transaction with all others. */
  restored?(restore: Restore): void;
  start?(): void | Promise<void>;
  stop?(): void | Promise<void>;
}

/** Hooks, projections and `start` run in key order. Do not rename a key: events queued for a capability are stored under it. */
export type Capabilities = Record<string, Capability>;

/** For a capability of several files. */
export function combine(...parts: Capability[]): Required<Capability> {
  return {
    commands: parts.flatMap(({ commands = [] }) => commands),
    downloads: parts.flatMap(({ downloads = [] }) => downloads),
    activities: Object.assign({}, ...parts.map(({ activities }) => activities)),
    projections: parts.flatMap(({ projections = [] }) => projections),
    hookHandlers: parts.flatMap(({ hookHandlers = [] }) => hookHandlers),
    restored: (restore) => parts.forEach((part) => part.restored?.(restore)),
    async start() {
      for (const part of parts) await part.start?.();
    },
    async stop() {
      for (const part of parts.toReversed()) await part.stop?.();
    },
  };
}
