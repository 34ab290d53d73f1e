import * as z from 'zod';
import { defineRequest, id, nothing } from './definition.js';

/** `usd` is null if nothing limits the run. One that `lasts` is kept between turns, as no other run could use it. */
export const Grant = z.object({ usd: z.number().nullable(), lasts: z.boolean() });
export type Grant = z.infer<typeof Grant>;

/** A node ignores a grant for any ask but its open one, so a late or repeated one adds nothing. */
export const grantAllowance = defineRequest({
  name: 'allowance.grant',
  args: Grant.extend({ runId: id, askId: z.string() }),
  result: nothing,
  repeatable: true,
});

export const recallAllowance = defineRequest({
  name: 'allowance.recall',
  args: z.object({ runId: id }),
  result: nothing,
  repeatable: true,
});
