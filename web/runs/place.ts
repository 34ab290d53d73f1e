/** Where a new run is to work, as the form holds it. */
export interface Place {
  inPlace: boolean;
  worktree: boolean;
  base: string;
  branch: string;
}

export const DEFAULT_PLACE: Place = { inPlace: false, worktree: false, base: '', branch: '' };

export function impliesWorktree({ base, branch }: Place): boolean {
  return base.trim() !== '' || branch.trim() !== '';
}

/** In place excludes the rest. What is not chosen is left out, for the supervisor to decide. */
export function argumentsOf(place: Place): { [Key in keyof Place]?: Place[Key] | undefined } {
  if (place.inPlace) return { inPlace: true };
  return {
    worktree: place.worktree || impliesWorktree(place) || undefined,
    base: place.base.trim() || undefined,
    branch: place.branch.trim() || undefined,
  };
}
