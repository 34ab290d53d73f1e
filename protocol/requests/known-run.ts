// What the supervisor knows of a run, for a node that has lost its records.
import * as z from 'zod';
import { Role } from '../roles/role.js';
import { id } from './definition.js';

/** Where a run works, as `run.begin` has left it. */
export const KnownPlace = z.object({
  project: z.string(),
  directory: z.string(),
  /** The folder of the run's own notes. */
  notesFolder: z.string(),
  placement: z.number(),
  isGuest: z.boolean(),
  readOnly: z.boolean(),
  branch: z.string().nullable(),
  verify: z.string().nullable(),
  teardown: z.string().nullable(),
  goalId: z.string().nullable(),
});
export type KnownPlace = z.infer<typeof KnownPlace>;

export const KnownSession = z.object({
  id: z.string(),
  number: z.number(),
  harness: z.string(),
  role: Role.nullable(),
  descendants: z.array(z.string()),
  /** Epoch milliseconds, if it was a person's session first. */
  adoptedAt: z.number().nullable(),
});
export type KnownSession = z.infer<typeof KnownSession>;

export const KnownRun = z.object({
  place: KnownPlace,
  session: KnownSession.nullable(),
  jobIds: z.array(id),
});
export type KnownRun = z.infer<typeof KnownRun>;
