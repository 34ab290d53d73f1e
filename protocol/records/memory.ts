import * as z from 'zod';

export const MEMORY_ENTRY_CHARACTERS = 1000;

export const MemoryEntry = z.object({
  id: z.string(),
  project: z.string(),
  kind: z.enum(['outcome', 'note']),
  text: z.string(),
  pinned: z.boolean().describe('Every session of the project has it'),
  author: z.string().describe('A person, or a run'),
  runId: z.string().nullable(),
  createdAt: z.string().describe('ISO 8601, UTC'),
});
export type MemoryEntry = z.infer<typeof MemoryEntry>;
