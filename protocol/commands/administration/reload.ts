import * as z from 'zod';
import { withTone } from '../../cards.js';
import { defineCommand } from '../definition.js';

export const reloadCommand = defineCommand({
  name: 'reload',
  summary: 'Have the supervisor read its config file again. A bad file changes nothing.',
  access: 'admin',
  fleetWide: true,
  route: { method: 'POST', path: '/config/reload', status: 200 },
  usage: { positionals: [], examples: ['reload'] },
  args: z.strictObject({}),
  result: z.object({
    changed: z.array(z.string()).describe('The sections that have changed, and are in force now'),
    needsRestart: z.array(z.string()).describe('Those that differ, and are read only at the start'),
    certificateRead: z.boolean().describe('The files of `server.tls` were read again'),
  }),
  view: ({ changed, needsRestart, certificateRead }) => ({
    notes: [
      changed.length > 0
        ? `In force now: ${changed.join(', ')}.`
        : 'No setting that a reload takes up has changed.',
      ...(certificateRead ? ['The certificate was read again.'] : []),
      ...(needsRestart.length > 0
        ? [withTone(`Restart the supervisor for the changes to: ${needsRestart.join(', ')}.`, 'attention')]
        : []),
    ],
  }),
});
