export interface PeriodicActivities {
  /** Gives false if there was nothing to tell. A repeat on the same day sends nothing. */
  postDigest(): Promise<boolean>;
  /** Gives whether `ping_url` took it. */
  ping(): Promise<boolean>;
}

/** Each works for a few seconds, and says whether it has left something. */
export interface RetentionActivities {
  pruneEvents(): Promise<Pruning>;
  pruneRecords(): Promise<Pruning>;
  pruneSnapshots(): Promise<Pruning>;
}

export interface Pruning {
  pruned: number;
  hasMore: boolean;
}
