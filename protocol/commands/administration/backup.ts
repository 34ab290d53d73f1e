import * as z from 'zod';
import { defineCommand } from '../definition.js';

export const Backup = z.object({
  name: z.string(),
  path: z.string().describe("On the supervisor's machine"),
  bytes: z.number(),
  sha256: z.string(),
  createdAt: z.string(),
});
export type Backup = z.infer<typeof Backup>;

export const backupCommand = defineCommand({
  name: 'backup',
  summary: "Copy the supervisor's database, while it runs, into one file.",
  access: 'admin',
  fleetWide: true,
  takesMs: 5 * 60_000,
  route: { method: 'POST', path: '/backups', status: 200 },
  usage: { positionals: [], examples: ['backup'] },
  args: z.strictObject({}),
  result: Backup,
  view: ({ path }) => ({
    notes: [
      `The backup is ${path}, on the supervisor's disk. \`halctl backup --out FILE\` makes one and fetches it.`,
    ],
  }),
});
