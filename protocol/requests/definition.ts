import * as z from 'zod';

export interface RequestType<Args, Result> {
  name: string;
  args: z.ZodType<Args>;
  result: z.ZodType<Result>;
  /** Safe to repeat, so the node does not journal it, and runs it anew each time. */
  repeatable?: true;
  /** The node carries it out even if it cannot write its journal. */
  brake?: true;
}

export function defineRequest<Args, Result>(request: RequestType<Args, Result>): RequestType<Args, Result> {
  return request;
}

export const id = z.string().regex(/^[\w-]+$/);
export const commitId = z.string().regex(/^[\da-f]+$/);
export const emptyObject = z.object({});

/** A node rejects a request whose epoch is older than the newest that it has seen for the run. */
export const forRun = z.object({ runId: id, epoch: z.number() });
export type RunArgs = z.infer<typeof forRun>;

export function requestKey(runId: string, step: string): string {
  return `${runId}/${step}`;
}
