/** How deep JSON from outside may be. `JSON.stringify`, and all else that recurses, fails on a few thousand levels. */
export const MAX_NESTING = 64;

/** It looks no deeper than the limit. */
export function nestsDeeperThan(limit: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (limit === 0) return true;
  for (const inner of Object.values(value)) if (nestsDeeperThan(limit - 1, inner)) return true;
  return false;
}
