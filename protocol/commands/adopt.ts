import * as z from 'zod';
import { Run } from '../records/index.js';
import { defineCommand } from './definition.js';
import { runCard } from './run-cards.js';
import { startCommand } from './runs.js';

const { goal, verify } = startCommand.args.shape;

export const adoptCommand = defineCommand({
  name: 'adopt',
  summary: 'Start a run in a session that a person began.',
  access: 'operator',
  route: { method: 'POST', path: '/sessions/{target}/adopt', status: 202 },
  usage: {
    positionals: ['target', 'goal'],
    examples: ['adopt app --verify "npm test"', 'adopt ses_4f2a "Finish the parser"'],
  },
  args: z.strictObject({
    target: z.string().min(1).describe("A session id, or a project that has one person's session"),
    goal: goal.describe('What to do; else to finish what the session was doing'),
    verify,
    force: z
      .boolean()
      .optional()
      .describe('Adopt it even though another process of its harness seems to be at work in it'),
  }),
  result: Run,
  view: runCard,
});
