import * as z from 'zod';
import { defineEvent } from './definition.js';

export const planStarted = defineEvent({
  type: 'plan.started',
  meaning: 'A plan was admitted, or retried.',
  data: z.object({ planId: z.string(), tasks: z.number(), by: z.string() }),
  describe: ({ planId, tasks }) => `${planId}, with ${tasks} to do`,
});

export const planFinished = defineEvent({
  type: 'plan.finished',
  meaning: 'A plan is done, has failed or was cancelled.',
  data: z.object({
    planId: z.string(),
    state: z.string(),
    branch: z.string(),
    returnsTo: z.string().optional(),
  }),
  describe: ({ planId, state }) => `${planId} ${state}`,
});
