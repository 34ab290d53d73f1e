import * as z from 'zod';

/** Something that the supervisor tells a node. */
export interface RequestType<Args, Result> {
  name: string;
  args: z.ZodType<Args>;
  result: z.ZodType<Result>;
  /** A request that does no harm when it is repeated is not journalled: each gets a fresh answer. */
  repeatable?: true;
  /** A brake acts even when the node cannot record it. */
  brake?: true;
}

export function defineRequest<Args, Result>(request: RequestType<Args, Result>): RequestType<Args, Result> {
  return request;
}

export const id = z.string().regex(/^[\w-]+$/);
export const commitId = z.string().regex(/^[\da-f]+$/);
export const nothing = z.object({});

/** A node refuses a request from an older epoch than the newest that it has seen of the run. */
export const forRun = z.object({ runId: id, epoch: z.number() });
export type ForRun = z.infer<typeof forRun>;

export function requestKey(runId: string, step: string): string {
  return `${runId}/${step}`;
}
