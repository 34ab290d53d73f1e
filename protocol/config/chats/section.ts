import * as z from 'zod';
import { secret, webAddress } from '../values.js';

export function chatId(pattern: RegExp, complaint: string): z.ZodType<string> {
  return z.preprocess(
    (value) => (typeof value === 'number' ? String(value) : value),
    z.string().regex(pattern, complaint),
  );
}

type Ids = z.ZodDefault<z.ZodArray<z.ZodType<string>>>;

/** What every chat's section has. */
interface ChatKeys {
  bot_token: typeof secret;
  channels: z.ZodDefault<z.ZodRecord<z.ZodString, z.ZodType<string>>>;
  operators: Ids;
  admins: Ids;
  api_url: z.ZodOptional<typeof webAddress>;
}

export function chatKeys(channel: z.ZodType<string>, person: z.ZodType<string>): ChatKeys {
  return {
    bot_token: secret.describe("The bot's token. [Chat](chat.md) says how to get one."),
    channels: z
      .record(z.string().regex(/^[^\s#]+$/, 'must hold no space and no #'), channel)
      .default({})
      .describe('The id of a channel, which routes then call `CHAT#NAME`.'),
    operators: z
      .array(person)
      .default([])
      .describe(
        'The ids of the users, or on Discord of the roles, that [may steer runs](chat.md#who-may-do-what).',
      ),
    admins: z.array(person).default([]).describe('The ids of those that are admins.'),
    api_url: webAddress
      .optional()
      .describe(
        "In place of the service's address: `https://discord.com/api`, `https://slack.com/api/` or `https://api.telegram.org`.",
      ),
  };
}
