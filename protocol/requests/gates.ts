// Requests that check gates in a project's own directory, before a run has begun.
import * as z from 'zod';
import { Source } from './checkouts.js';
import { defineRequest, forRun, id, emptyObject } from './definition.js';

export const GATE_JOB = 'gate-';

/** A file in `milestone` counts as present, because the run will check that commit out. */
export const findMissingFiles = defineRequest({
  name: 'gate.files',
  args: z.object({ project: z.string(), paths: z.array(z.string()), milestone: Source.nullable() }),
  result: z.object({ paths: z.array(z.string()) }),
  repeatable: true,
});

export const startGateJob = defineRequest({
  name: 'gate.command',
  args: forRun.extend({ project: z.string(), jobId: id, command: z.string(), timeoutMs: z.number() }),
  result: emptyObject,
  repeatable: true,
});
