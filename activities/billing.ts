export interface BillingInput {
  provider: string;
  /** The time between the Schedule's polls. */
  everyMs: number;
}

/** Why a bill could not be read. It holds no key, as it goes into the workflow's history. */
export interface BillProblem {
  message: string;
  hint: string;
  /** An outage or a rate limit, which ends without a person. */
  passes: boolean;
  /** How long the provider asked to be left alone, or 0. */
  retryAfterMs: number;
}

export type BillReading =
  | { result: 'stored'; firstDay: string; lastDay: string; hasMore: boolean }
  | { result: 'failed'; problem: BillProblem }
  | { result: 'not_configured' };

export interface BillingActivities {
  /** Reads the days that are due, five weeks at most, and replaces what is stored for them: all or none. */
  readBill(provider: string): Promise<BillReading>;
  /** Marks the bill as stale and raises its alert, until the next good reading. */
  reportBillProblem(provider: string, problem: BillProblem): Promise<void>;
}
