import type { Activities } from '../../activities/index.js';
import type { CommandHandler, DownloadHandler } from './commands/handler.js';
import type { Projection } from './events/projector.js';
import type { HookHandler } from './hooks.js';

export interface Restore {
  backupAt: string;
  /** Higher than any epoch or generation that can have been given out since the backup. */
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

/** In the order of their hooks, projections and starts. A name is stored with the events that its capability has missed. */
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
