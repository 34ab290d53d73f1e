import * as z from 'zod';
import { defineRunAction, startCommand } from './runs.js';

const { goal, verify } = startCommand.args.shape;

export const adoptCommand = defineRunAction({
  name: 'adopt',
  summary: 'Start a run in a session that a person began.',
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
});
