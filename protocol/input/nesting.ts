/** The depth limit for untrusted JSON. `JSON.stringify` and other recursive code overflow at a few thousand levels. */
export const MAX_NESTING = 64;

/** Recurses no deeper than `limit`, so it is safe on any input. */
export function nestsDeeperThan(limit: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (limit === 0) return true;
  for (const inner of Object.values(value)) if (nestsDeeperThan(limit - 1, inner)) return true;
  return false;
}
