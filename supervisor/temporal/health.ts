import type { Logger } from '../../platform/log.js';
import { pause } from '../../platform/waiting.js';
import { HalError, messageOf } from '../../protocol/errors.js';
import { oneLine, sentence } from '../../protocol/text.js';
import { SEARCH_ATTRIBUTES } from '../../protocol/workflows.js';
import type { Alerts } from '../alerts/index.js';
import type { Endpoint } from './endpoint.js';
import type { Workflows } from './workflows.js';

const HEARTBEAT_MS = 3000;
const CAUSE = 'temporal';
const MEANWHILE = 'Until then nothing is resumed, checked or started; reads and `kill` work.';

/** Temporal's heartbeat: keeps an alert up for as long as Temporal cannot be used. */
export async function watchHealth(
  {
    endpoint,
    workflows,
    alerts,
    log,
  }: { endpoint: Endpoint; workflows: Workflows; alerts: Alerts; log: Logger },
  signal: AbortSignal,
): Promise<void> {
  let lastSaid: string | undefined;
  while (!signal.aborted) {
    const problem = await workflows.probe().then(
      (hasAttributes) => (hasAttributes ? undefined : missingAttributes(endpoint)),
      (error: unknown) => explainFailure(error, endpoint),
    );
    if (signal.aborted) return;
    if (problem && problem.hint !== lastSaid) log.warn(problem.explanation);
    lastSaid = problem?.hint;

    try {
      if (problem) alerts.raise(CAUSE, problem);
      else alerts.clear(CAUSE);
    } catch (error) {
      log.error(`An alert cannot be recorded: ${messageOf(error)}`);
    }
    await pause(HEARTBEAT_MS, signal);
  }
}

function missingAttributes({ namespace }: Endpoint): HalError {
  return new HalError(
    'temporal_unavailable',
    `Temporal's namespace "${namespace}" lacks Hal's search attributes, so its UI cannot filter by them. Runs are not affected.`,
    `Add ${Object.values(SEARCH_ATTRIBUTES).join(', ')} as Keyword attributes, then restart the supervisor.`,
  );
}

export function explainFailure(error: unknown, { connection, namespace, retentionDays }: Endpoint): HalError {
  const said = oneLine(messageOf(error), 200);
  const problem = (what: string, fix: string): HalError =>
    new HalError(
      'temporal_unavailable',
      sentence(`Temporal at ${connection.address} ${what}`),
      `${fix} ${MEANWHILE}`,
    );

  if (retentionDays !== null) {
    return problem(
      'does not answer',
      "It is the embedded server: see temporal/output.log in the supervisor's data folder.",
    );
  }
  if (/NOT_FOUND/.test(said)) {
    return problem(
      `has no namespace "${namespace}"`,
      'Create it with `temporal operator namespace create`, or correct temporal.namespace.',
    );
  }
  if (/UNAUTHENTICATED|PERMISSION_DENIED/.test(said)) {
    return problem(
      `refuses this supervisor: ${said}`,
      'Check temporal.api_key, temporal.tls and temporal.namespace.',
    );
  }
  return problem(`cannot be reached: ${said}`, 'Start it, or check temporal.address and temporal.tls.');
}
