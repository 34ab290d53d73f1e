import * as z from 'zod';
import { defineRequest, id, emptyObject } from './definition.js';

/** `usd` is null for no limit. With `lasts`, the node keeps the grant between turns, as no other run could use it. */
export const Grant = z.object({ usd: z.number().nullable(), lasts: z.boolean() });
export type Grant = z.infer<typeof Grant>;

/** A node ignores a grant unless `askId` is its open ask, so a late or repeated grant adds nothing. */
export const grantAllowance = defineRequest({
  name: 'allowance.grant',
  args: Grant.extend({ runId: id, askId: z.string() }),
  result: emptyObject,
  repeatable: true,
});

export const recallAllowance = defineRequest({
  name: 'allowance.recall',
  args: z.object({ runId: id }),
  result: emptyObject,
  repeatable: true,
});
