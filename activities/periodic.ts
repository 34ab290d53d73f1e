export interface PeriodicActivities {
  /** Gives false if there was nothing to tell. A repeat on the same day sends nothing. */
  postDigest(): Promise<boolean>;
  /** Gives whether `ping_url` took it. */
  ping(): Promise<boolean>;
}
