import { z } from 'zod';

/**
 * What a program started with `--local` tells `halctl up` over their IPC channel, once.
 * When that channel closes, the program stops.
 */
export const LocalMessage = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('supervisor.ready'),
    url: z.string(),
    token: z.string(),
    temporalUrl: z.string().nullable(),
  }),
  z.object({ type: z.literal('agent.ready') }),
]);
export type LocalMessage = z.infer<typeof LocalMessage>;
