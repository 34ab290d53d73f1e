import { z } from 'zod';

const OpenTurn = z.object({
  id: z.string(),
  prompts: z.array(z.object({ key: z.string(), text: z.string() })),
  harnessInstance: z.string(),
  /** Written before Hal interrupts, to tell that from a person's interrupt even after a crash. */
  interrupted: z.boolean(),
  /** The turn is to be interrupted once these tools have finished. */
  interruptAfter: z.array(z.string()).nullable(),
});
export type OpenTurn = z.infer<typeof OpenTurn>;

/** What the agent keeps of a root session across its own restarts. */
export const SessionRecord = z.object({
  id: z.string(),
  runId: z.string(),
  project: z.string(),
  directory: z.string(),
  model: z.string().nullable(),
  descendants: z.array(z.string()),
  turn: OpenTurn.nullable(),
  lastTurnId: z.string().nullable(),
  /** The answer that the last turn ended with. A different one belongs to a later turn. */
  lastAnswerId: z.string().nullable(),
  currentTask: z.string().nullable(),
  /** The notes' fingerprint at the last prompt. */
  notesWhenPrompted: z.string().nullable(),
  ended: z.boolean(),
});
export type SessionRecord = z.infer<typeof SessionRecord>;
