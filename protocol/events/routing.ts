import * as z from 'zod';
import { formatUsd } from '../format.js';
import { defineEvent } from './definition.js';

export const costDaily = defineEvent({
  type: 'cost.daily',
  meaning:
    "The day's estimated spend has passed the figure in a route. It is logged once a day for each such route.",
  data: z.object({
    day: z.string(),
    usd: z.number(),
    approximateUsd: z.number().default(0),
    match: z.string(),
    target: z.string(),
  }),
  describe: ({ day, usd, approximateUsd, match }) =>
    `${formatUsd(usd, approximateUsd > 0)} so far on ${day} (${match})`,
});

export const digestDue = defineEvent({
  type: 'digest.due',
  meaning: 'It is time for the daily digest.',
  data: z.object({ day: z.string() }),
  describe: ({ day }) => day,
});
