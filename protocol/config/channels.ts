import * as z from 'zod';
import { messageOf } from '../errors.js';
import { parseMatch } from '../routing/parse.js';
import { didYouMean } from '../text.js';
import * as chatSections from './chats/index.js';
import { text, webAddress } from './values.js';

const Chats = z.strictObject({ ...chatSections });
export const CHATS = Chats.keyof().options;
export type ChatName = (typeof CHATS)[number];

export const N8N = 'n8n';

/** Whether some chat takes this for the id of a person or a role. */
export function isChatUserId(id: string): boolean {
  return CHATS.some((name) => Chats.shape[name].shape.operators.safeParse([id]).success);
}

const N8n = z.strictObject({
  webhook_url: webAddress.describe('Where [events are posted](routes.md#n8n).'),
  secret: text.optional().describe('The key that signs them.'),
});
export type N8nConfig = z.infer<typeof N8n>;

export const Channels = Chats.extend({ n8n: N8n }).partial();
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
