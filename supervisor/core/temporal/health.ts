import type { Logger } from '../../../platform/log.js';
import { pause } from '../../../platform/waiting.js';
import { type HalError, messageOf } from '../../../protocol/errors.js';
import { EVERY_TEAM } from '../access/visibility.js';
import type { Alerts } from '../alerts/alerts.js';
import type { WorkflowClient } from './client.js';
import type { Endpoint } from './endpoint.js';
import { clientProblem, missingAttributes, workerProblem } from './problems.js';
import type { TemporalWorker } from './worker.js';

const PROBE_INTERVAL_MS = 3000;
export const TEMPORAL_ALERT = 'temporal';

export interface HealthDeps {
  endpoint: Endpoint;
  workflows: WorkflowClient;
  worker: TemporalWorker;
  alerts: Alerts;
  log: Logger;
}

/** Probes Temporal, and keeps an alert raised for as long as it cannot be used. */
export async function watchHealth(deps: HealthDeps, signal: AbortSignal): Promise<void> {
  const { alerts, log } = deps;
  let last: HalError | undefined;
  while (!signal.aborted) {
    const problem = await findProblem(deps, signal);
    if (signal.aborted) return;
    if (problem && problem.hint !== last?.hint) log.warn(problem.explanation);
    if (last && !problem) log.info('Temporal is in order again.');
    last = problem;

    try {
      if (problem) alerts.raise(TEMPORAL_ALERT, problem, { teams: EVERY_TEAM });
      else alerts.clear(TEMPORAL_ALERT);
    } catch (error) {
      log.error(`An alert cannot be recorded: ${messageOf(error)}`);
    }
    await pause(PROBE_INTERVAL_MS, signal);
  }
}

async function findProblem(
  { endpoint, workflows, worker }: HealthDeps,
  signal: AbortSignal,
): Promise<HalError | undefined> {
  try {
    const hasAttributes = await workflows.probe();
    const failure = await worker.lastingFailure(signal);
    if (failure !== undefined) return workerProblem(failure, endpoint);
    return hasAttributes ? undefined : missingAttributes(endpoint);
  } catch (error) {
    return clientProblem(messageOf(error), endpoint);
  }
}
