import * as z from 'zod';
import { GateLevel } from '../records/gates.js';
import { projectName, text } from './values.js';

const projectFile = text.refine(
  (path) => !path.startsWith('/') && !path.split('/').includes('..') && !path.includes('\0'),
  'must be a path inside the project, such as docs/PLAN.md',
);

export const Gate = z
  .strictObject({
    file: projectFile.optional(),
    command: text.optional(),
    milestone: projectName.optional(),
    level: GateLevel.default('hard'),
    remedy: text.optional(),
  })
  .refine(
    ({ file, command, milestone }) => [file, command, milestone].filter(Boolean).length === 1,
    'needs exactly one of file, command and milestone',
  );
export type Gate = z.infer<typeof Gate>;
