export interface Backoff {
  firstMs: number;
  ceilingMs: number;
  factor?: number;
}

/** The wait after `failures` earlier ones. It has no jitter, so a workflow can use it. */
export function exponentialMs(failures: number, { firstMs, ceilingMs, factor = 2 }: Backoff): number {
  return Math.min(ceilingMs, firstMs * factor ** failures);
}
