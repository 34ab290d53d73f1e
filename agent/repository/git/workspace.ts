import * as z from 'zod';

/** A git working tree, and the folder in it where sessions keep their notes. */
export const Workspace = z.object({ directory: z.string(), contextFolder: z.string() });
export type Workspace = z.infer<typeof Workspace>;

/** The pathspecs for all but the notes. */
export function outsideContextFolder({ contextFolder }: Workspace): string[] {
  return ['--', '.', `:(exclude,literal)${contextFolder}`];
}
