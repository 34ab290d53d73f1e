import * as z from 'zod';

/**
 * The ready message that a daemon sends once over IPC to its parent: `halctl up`, or the agent's launcher. The daemon
 * stops when that channel closes.
 */
export const ReadyMessage = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('supervisor.ready'),
    url: z.string(),
    token: z.string(),
    temporalUrl: z.string().nullable(),
    /** The environment variables that hold a secret of its config. */
    secretVariables: z.array(z.string()).default([]),
  }),
  z.object({ type: z.literal('agent.ready') }),
]);
export type ReadyMessage = z.infer<typeof ReadyMessage>;

/** What `hal-supervisor --restore` prints. */
export const RestoreResult = z.object({
  dataFolder: z.string(),
  backupAt: z.string(),
  /** The new path of the database that was replaced, if there was one. */
  keptAs: z.string().nullable(),
});
export type RestoreResult = z.infer<typeof RestoreResult>;
