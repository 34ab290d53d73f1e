/** How deep JSON from outside may be. `JSON.stringify`, and all else that recurses, fails on a few thousand levels. */
export const MAX_NESTING = 64;

/** It looks no deeper than the limit. */
export function nestsDeeperThan(limit: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return limit === 0 || Object.values(value).some((inner) => nestsDeeperThan(limit - 1, inner));
}
