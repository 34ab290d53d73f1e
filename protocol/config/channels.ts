import * as z from 'zod';
import { messageOf } from '../errors.js';
import { parseMatch } from '../routing/parse.js';
import { didYouMean } from '../text.js';
import { secret, text, webAddress } from './values.js';

export const CHATS = ['discord', 'slack', 'telegram'] as const;
export type ChatName = (typeof CHATS)[number];

export const N8N = 'n8n';

export function chatId(pattern: RegExp, complaint: string): z.ZodType<string> {
  return z.preprocess(
    (value) => (typeof value === 'number' ? String(value) : value),
    z.string().regex(pattern, complaint),
  );
}

function chatKeys(channel: z.ZodType<string>, person: z.ZodType<string>) {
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

const discordId = chatId(/^\d+$/, 'must be an id of digits: turn on Developer Mode, and choose Copy ID');
const slackChannel = chatId(
  /^[CDG][A-Z\d]+$/,
  "must be a channel's id such as C0123456789, which ends its details",
);
const slackUser = chatId(
  /^[UW][A-Z\d]+$/,
  'must be a member id such as U0123456789: choose Copy member ID in the profile',
);
const telegramId = chatId(/^-?\d+$/, 'must be an id of digits: send /id to the bot');

const SHARED_TELEGRAM_IDS = ['1087968824', '136817688', '777000'];

const Discord = z.strictObject({
  ...chatKeys(discordId, discordId),
  guild_id: discordId.describe('The id of the one server on which the bot works.'),
});
export type DiscordConfig = z.infer<typeof Discord>;

const Slack = z.strictObject({
  ...chatKeys(slackChannel, slackUser),
  app_token: secret.optional().describe('The app-level token, `xapp-…`. Without it Slack only gets alerts.'),
});
export type SlackConfig = z.infer<typeof Slack>;

const Telegram = z.strictObject(
  chatKeys(
    telegramId,
    telegramId.refine(
      (id) => !SHARED_TELEGRAM_IDS.includes(id),
      'is the id of everybody who writes anonymously or as a channel',
    ),
  ),
);
export type TelegramConfig = z.infer<typeof Telegram>;

const N8n = z.strictObject({
  webhook_url: webAddress.describe('Where [events are posted](routes.md#n8n).'),
  secret: text.optional().describe('The key that signs them.'),
});
export type N8nConfig = z.infer<typeof N8n>;

export const Channels = z
  .strictObject({ discord: Discord, slack: Slack, telegram: Telegram, n8n: N8n })
  .partial();
export type ChannelsConfig = z.infer<typeof Channels>;

const match = z
  .string()
  .max(2000, { abort: true })
  .superRefine((source, context) => {
    try {
      parseMatch(source);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error), continue: true });
    }
  });

export const RouteConfig = z.strictObject({
  match: match.describe('[Which events](routes.md) a route takes. With no `routes`, the default ones apply.'),
  target: text.describe('Where they go: `discord#NAME`, `slack#NAME`, `telegram#NAME` or `n8n`.'),
});
export type RouteConfig = z.infer<typeof RouteConfig>;

export const Digest = z.strictObject({
  at: z
    .string()
    .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, 'must be a time of day such as "08:00", or null for no digest')
    .nullable()
    .default('08:00')
    .describe('The time of the [daily digest](routes.md#the-daily-digest). `null` sends none.'),
  target: text.nullable().default(null).describe('Where it goes. `null` is wherever alerts go.'),
});

/** Every target that a route may name, such as `discord#alerts`. */
export function targetsOf(channels: ChannelsConfig): string[] {
  const chatTargets = CHATS.flatMap((chat) =>
    Object.keys(channels[chat]?.channels ?? {}).map((name) => `${chat}#${name}`),
  );
  return channels.n8n ? [...chatTargets, N8N] : chatTargets;
}

/** The route target for a chat's channel id, if the config has that channel. */
export function targetOf(channels: ChannelsConfig, chat: ChatName, channelId: string): string | undefined {
  const [label] = Object.entries(channels[chat]?.channels ?? {}).find(([, id]) => id === channelId) ?? [];
  return label === undefined ? undefined : `${chat}#${label}`;
}

export function unknownTargetHint(target: string, known: string[]): string {
  if (known.length === 0) return 'The config has none under `channels`';
  return didYouMean(target, known) ?? `The targets are ${known.join(', ')}`;
}

/** `channels`, and the config sections that refer to it. */
interface TargetSections {
  channels: ChannelsConfig;
  routes: RouteConfig[] | null;
  digest: z.infer<typeof Digest>;
  teams: Record<string, { channels: string[] }>;
}

export function rejectUnknownTargets(
  { channels, routes, digest, teams }: TargetSections,
  context: z.RefinementCtx,
): void {
  const known = targetsOf(channels);
  const named = [
    ...(routes ?? []).map(({ target }, index) => ({ target, path: ['routes', index, 'target'] })),
    { target: digest.target, path: ['digest', 'target'] },
    ...Object.entries(teams).flatMap(([team, own]) =>
      own.channels.map((target, index) => ({ target, path: ['teams', team, 'channels', index] })),
    ),
  ];
  for (const { target, path } of named) {
    if (target !== null && !known.includes(target))
      context.addIssue({
        code: 'custom',
        path,
        message: `names "${target}", which is no channel. ${unknownTargetHint(target, known)}`,
      });
  }
}
