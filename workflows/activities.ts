import {
  ActivityFailure,
  ApplicationFailure,
  proxyActivities,
  proxyLocalActivities,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import type { ErrorCode } from '../protocol/errors.js';

/** Activities beat their hearts, so one that died with its worker is retried within seconds. */
export const activities = proxyActivities<Activities>({
  startToCloseTimeout: '10m',
  heartbeatTimeout: '3s',
  retry: { initialInterval: '200ms', maximumInterval: '10s' },
});

/** A read of SQLite, made in the worker. It spares Temporal two of the three tasks that each piece of news would cost. */
export const reads = proxyLocalActivities<
  Pick<Activities, 'readView' | 'readDependencies' | 'readPlan' | 'readProvision'>
>({
  startToCloseTimeout: '1m',
  retry: { initialInterval: '200ms', maximumInterval: '10s' },
  // A longer wait for a retry is a timer, which leaves the workflow's task free.
  localRetryThreshold: '1s',
});

export interface Refusal {
  is: (code: ErrorCode) => boolean;
  /** The cause and the fix. */
  explanation: string;
}

/** Why an activity gave up, also inside a child workflow. Anything else, such as a cancellation, is thrown on. */
export function refusalOf(error: unknown): Refusal {
  for (let failure = error; failure instanceof Error; failure = failure.cause) {
    if (failure instanceof ActivityFailure && failure.cause instanceof ApplicationFailure) {
      const { type, message } = failure.cause;
      return { is: (code) => code === type, explanation: message };
    }
  }
  throw error;
}
