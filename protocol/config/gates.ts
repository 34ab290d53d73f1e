import * as z from 'zod';
import { GateLevel } from '../records/gates.js';
import { projectName, text } from './values.js';

const projectFile = text.refine(
  (path) => !path.startsWith('/') && !path.split('/').includes('..') && !path.includes('\0'),
  'must be a path inside the project, such as docs/PLAN.md',
);

export const Gate = z
  .strictObject({
    file: projectFile
      .optional()
      .describe(
        'A [gate](gates.md): this path must exist. Each has one of `file`, `command` and `milestone`.',
      ),
    command: text.optional().describe('This shell command must pass.'),
    milestone: projectName.optional().describe('This project must have a milestone.'),
    level: GateLevel.default('hard').describe('`hard`, `soft` or `warn`.'),
    remedy: text.optional().describe('What a person is told to do if it does not hold.'),
  })
  .refine(
    ({ file, command, milestone }) => [file, command, milestone].filter(Boolean).length === 1,
    'needs exactly one of file, command and milestone',
  );
export type Gate = z.infer<typeof Gate>;
