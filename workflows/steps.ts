import { ApplicationFailure, proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import type { ErrorCode } from '../protocol/errors.js';
import { toSummary } from './visibility.js';

const retry = { initialInterval: '200ms', maximumInterval: '10s' } as const;

/** An activity under the title that the Temporal UI shows. It heartbeats, so one that died with its worker is retried within seconds. */
export function step(title: string): Activities {
  return proxyActivities<Activities>({
    summary: toSummary(title),
    startToCloseTimeout: '10m',
    heartbeatTimeout: '3s',
    retry,
  });
}

/** For a read of SQLite. It spares Temporal two of an activity's three tasks, but the UI's timeline shows only its function's name. */
export function localStep(title: string): Activities {
  // A longer wait for a retry is a timer, which leaves the workflow's task free.
  return proxyLocalActivities<Activities>({
    summary: toSummary(title),
    startToCloseTimeout: '1m',
    localRetryThreshold: '1s',
    retry,
  });
}

export interface Refusal {
  is: (code: ErrorCode) => boolean;
  /** The cause and the fix. */
  explanation: string;
}

/** Why an activity gave up, also inside a child workflow. Anything else, such as a cancellation, is thrown on. */
export function refusalOf(error: unknown): Refusal {
  for (let failure = error; failure instanceof Error; failure = failure.cause) {
    if (failure instanceof ApplicationFailure) {
      const { type, message } = failure;
      return { is: (code) => code === type, explanation: message };
    }
  }
  throw error;
}
