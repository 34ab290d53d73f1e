// Where a delegate works. A directory has one writer.

export interface Occupant {
  readOnly: boolean;
  isGuest: boolean;
  /** Its worktree holds a snapshot from another node, and no branch that is fit to merge. */
  isBorrowed: boolean;
}

export interface Situation {
  /** Whether the delegate is. */
  readOnly: boolean;
  /** The caller and the runs above it, as far as they share its directory. */
  sharers: Occupant[];
  /** Another delegate is writing there. */
  hasWriter: boolean;
}

export function placeBeside({ readOnly, sharers, hasWriter }: Situation): 'guest' | 'worktree' {
  if (readOnly) return 'guest';
  const holder = sharers.at(-1);
  const isTheirs = holder !== undefined && !holder.isGuest && !holder.isBorrowed;
  return isTheirs && !hasWriter && sharers.every((sharer) => sharer.readOnly) ? 'guest' : 'worktree';
}
