import * as z from 'zod';

/**
 * What a program started with `--local` tells `halctl up`, and an agent its launcher, over their IPC channel, once.
 * When that channel closes, the program stops.
 */
export const LocalMessage = z.discriminatedUnion('type', [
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
export type LocalMessage = z.infer<typeof LocalMessage>;

/** What `hal-supervisor --restore` prints. */
export const Restored = z.object({
  dataFolder: z.string(),
  backupAt: z.string(),
  /** Where the database that was there is now. */
  keptAs: z.string().nullable(),
});
export type Restored = z.infer<typeof Restored>;
