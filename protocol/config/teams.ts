import * as z from 'zod';
import { wildcardsOverlap } from '../input/wildcards.js';
import { type ChannelsConfig, CHATS, isChatUserId } from './channels.js';
import { chatId } from './chats/section.js';
import { ProjectBudget } from './cost.js';
import { projectName, text } from './values.js';

export const teamName = z
  .string()
  .regex(
    /^[a-zA-Z\d][\w.-]{0,49}$/,
    'must be up to 50 letters, digits and . _ -, and begin with one of the first two',
  );

const NO_PERSON = "must be a person's id in a chat, or that of a Discord role";
const person = chatId(/^\S+$/, NO_PERSON).refine(isChatUserId, NO_PERSON);

const Team = z.strictObject({
  projects: z
    .array(projectName.transform((pattern) => pattern.normalize()))
    .default([])
    .describe('The projects that the [team](teams.md) owns. `*` stands for any text.'),
  channels: z.array(text).default([]).describe('Its channels, as routes name them.'),
  budget: ProjectBudget.default({}),
  operators: z.array(person).default([]).describe('The chat ids of those who may steer its runs.'),
  admins: z.array(person).default([]).describe('The chat ids of its admins.'),
});
export type TeamConfig = z.infer<typeof Team>;

export const TeamsConfig = z.record(teamName, Team);
export type TeamsConfig = z.infer<typeof TeamsConfig>;

/** Identifies the channel behind a target, so that two names for one channel compare equal. */
export function placeOf(target: string, channels: ChannelsConfig): string {
  const chat = CHATS.find((name) => target.startsWith(`${name}#`));
  return chat ? `${chat}/${channels[chat]?.channels[target.slice(chat.length + 1)] ?? target}` : target;
}

/** A project or a channel has at most one team. */
export function rejectTeamOverlaps(
  { teams, channels }: { teams: TeamsConfig; channels: ChannelsConfig },
  context: z.RefinementCtx,
): void {
  const clashes = {
    projects: wildcardsOverlap,
    channels: (one: string, other: string) => placeOf(one, channels) === placeOf(other, channels),
  };

  for (const key of ['projects', 'channels'] as const) {
    const claims = Object.entries(teams).flatMap(([team, own]) =>
      own[key].map((name, index) => ({ team, name, index })),
    );
    for (const [position, { team, name, index }] of claims.entries()) {
      const conflict = claims
        .slice(0, position)
        .find((other) => other.team !== team && clashes[key](name, other.name));
      if (conflict)
        context.addIssue({
          code: 'custom',
          path: ['teams', team, key, index],
          message: `overlaps with "${conflict.name}" of the team ${conflict.team}. Each of the ${key} can have only one team`,
        });
    }
  }
}
