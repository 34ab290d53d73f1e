// What a node is asked about a project's own directory, before a run has begun.
import * as z from 'zod';
import { Source } from './checkouts.js';
import { defineRequest, forRun, id, nothing } from './definition.js';

export const GATE_JOB = 'gate-';

/** A file of the `milestone`, which the run will bring, is not missing. */
export const findMissingFiles = defineRequest({
  name: 'gate.files',
  args: z.object({ project: z.string(), paths: z.array(z.string()), milestone: Source.nullable() }),
  result: z.object({ paths: z.array(z.string()) }),
  repeatable: true,
});

export const startGateJob = defineRequest({
  name: 'gate.command',
  args: forRun.extend({ project: z.string(), jobId: id, command: z.string(), timeoutMs: z.number() }),
  result: nothing,
  repeatable: true,
});
