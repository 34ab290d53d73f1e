import * as z from 'zod';
import { Evidence } from '../../records/evidence.js';
import { defineCommand, target } from '../definition.js';

export const reportCommand = defineCommand({
  name: 'report',
  summary: "Show a run's evidence as Markdown, for a pull request.",
  access: 'viewer',
  route: { method: 'GET', path: '/sessions/{target}/report', status: 200 },
  usage: { positionals: ['target'], examples: ['report app', 'report app | gh pr create --body-file -'] },
  args: z.strictObject({ target }),
  result: Evidence.extend({ markdown: z.string() }),
  view: ({ markdown }) => ({ preformatted: markdown }),
});
