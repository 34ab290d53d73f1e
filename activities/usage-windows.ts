import type { FencingToken, WorkflowHandle } from '../protocol/temporal/index.js';

export interface UsageWindowView {
  version: number;
  over: boolean;
  /** How long calls would still be refused, and that time as a person reads it. */
  closedForMs: number;
  until: string;
  /** The provider has named that time. Otherwise it is only when Hal tries again. */
  isKnown: boolean;
  /** The run that has waited longest, or that is on fallback_model because of this limit. */
  nextRunId: string | null;
}

export interface UsageWindowActivities {
  readUsageWindow(handle: WorkflowHandle): Promise<UsageWindowView>;
  /** These two do nothing if a call has been refused again meanwhile. */
  resumeAfterLimit(handle: WorkflowHandle, runId: string): Promise<void>;
  forgetUsageWindow(handle: WorkflowHandle): Promise<void>;
  /** Holds a run until its own model can be used again. */
  giveUpFallback(fence: FencingToken, error: string): Promise<void>;
}
