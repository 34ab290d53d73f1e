import * as z from 'zod';
import { Run } from '../records/index.js';
import { plural } from '../text.js';
import { defineCommand, target } from './definition.js';
import { defineRunAction } from './runs.js';

export const pauseCommand = defineRunAction({
  name: 'pause',
  summary: "Interrupt a run's turn, and hold it until `resume`, `inject` or `restart`. Its jobs go on.",
  usage: { positionals: ['target'], examples: ['pause app'] },
  args: z.strictObject({ target }),
});

const FleetState = z.object({ halted: z.boolean(), runs: z.array(Run).describe('The live runs') });

export const haltCommand = defineCommand({
  name: 'halt',
  summary: 'Interrupt every run, and hold them and all new ones until `release`.',
  access: 'operator',
  fleetWide: true,
  route: { method: 'POST', path: '/fleet/halt', status: 202 },
  usage: { positionals: [], examples: ['halt'] },
  args: z.strictObject({}),
  result: FleetState,
  view: ({ runs }) => ({
    notes: [{ text: `The fleet is halted, with ${plural(runs.length, 'live run')}.`, tone: 'attention' }],
    buttons: [{ label: 'Release', command: 'release', args: [] }],
  }),
});

export const releaseCommand = defineCommand({
  name: 'release',
  summary: 'End a halt. Runs that were paused by themselves stay so.',
  access: 'operator',
  fleetWide: true,
  route: { method: 'POST', path: '/fleet/release', status: 202 },
  usage: { positionals: [], examples: ['release'] },
  args: z.strictObject({}),
  result: FleetState,
  view: ({ runs }) => ({ notes: [`The fleet is released, with ${plural(runs.length, 'live run')}.`] }),
});
