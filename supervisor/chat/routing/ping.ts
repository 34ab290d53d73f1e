import type { PeriodicActivities } from '../../../activities/index.js';
import { messageOf } from '../../../protocol/errors.js';
import type { RunServices } from '../../runs/index.js';
import { fetchWithLogin } from '../channels/n8n.js';

const PING_EVERY_MS = 60_000;
const PING_ALERT = 'ping_url';
const FAILURES_BEFORE_ALERT = 3;

/** On a Schedule, so that the pings also stop when Temporal does: nothing is supervised then. */
export function schedulePing({ settings, alerts, workflows }: RunServices): PeriodicActivities['ping'] {
  const { ping_url } = settings.config;
  workflows.schedule({
    id: 'ping',
    workflowType: 'ping',
    when: ping_url === null ? null : { everyMs: PING_EVERY_MS },
  });
  let failures = 0;

  return async () => {
    const problem = ping_url === null ? undefined : await problemWith(ping_url);
    failures = problem === undefined ? 0 : failures + 1;
    if (failures === 0) alerts.clear(PING_ALERT);
    if (failures >= FAILURES_BEFORE_ALERT)
      alerts.raise(PING_ALERT, {
        message: `ping_url does not take the pings: ${problem}.`,
        hint: 'Check that address.',
      });
    return problem === undefined;
  };
}

/** The address is a secret, and `fetch` names it in none of its errors. */
async function problemWith(url: string): Promise<string | undefined> {
  return fetchWithLogin(url).then(({ ok, status }) => (ok ? undefined : `it answers ${status}`), messageOf);
}
