import * as z from 'zod';
import { formatTime } from '../../format.js';
import { plural } from '../../text.js';
import { defineCommand } from '../definition.js';

/** Outside API_PREFIX: a new machine has no token yet. */
export const INSTALLER_PATH = '/install-agent';
export const AGENT_PATH = `${INSTALLER_PATH}/hal-agent.mjs`;

const THIRTY_DAYS_IN_MINUTES = 30 * 24 * 60;

const invitedProject = z
  .string()
  .max(1000)
  .regex(
    /^(?!\.\.?(=|$))[^\p{Cc}/=]{1,200}(=\/[^\p{Cc}]*)?$/u,
    'must be NAME or NAME=DIR, with no slash in NAME and an absolute DIR',
  );

function hasUniqueNames(projects: string[]): boolean {
  return new Set(projects.map((project) => project.split('=')[0])).size === projects.length;
}

export const nodeInviteCommand = defineCommand({
  name: 'node invite',
  summary: 'Print the line that makes a machine a node.',
  access: 'admin',
  fleetWide: true,
  secret: true,
  route: { method: 'POST', path: '/invites', status: 200 },
  usage: {
    positionals: [],
    examples: ['node invite --project app=/srv/app', 'node invite --uses 20 --project app --project lib'],
  },
  args: z.strictObject({
    uses: z.number().int().min(1).max(10_000).default(1).describe('How many machines may use it'),
    project: z
      .array(invitedProject)
      .max(100)
      .refine(hasUniqueNames, 'must name each project once')
      .optional()
      .describe("NAME=DIR, or NAME for a folder in the home of the agent's user"),
    team: z.string().min(1).optional().describe("The nodes may have only this team's projects"),
    expiresMinutes: z
      .number()
      .positive()
      .max(THIRTY_DAYS_IN_MINUTES)
      .default(60)
      .describe('How long it lasts'),
  }),
  result: z.object({
    id: z.string(),
    token: z.string(),
    command: z.string(),
    expiresAt: z.string(),
    uses: z.number(),
    warnings: z.array(z.string()),
  }),
  view: ({ id, command, expiresAt, uses, warnings }) => ({
    notes: [
      ...warnings.map((text) => ({ text, tone: 'attention' as const })),
      `Invite ${id} admits ${plural(uses, 'machine')} until ${formatTime(expiresAt)}. Run this on each:`,
    ],
    preformatted: command,
  }),
});
