import type { PeriodicActivities } from '../../activities/index.js';
import type { SupervisorConfig } from '../../protocol/config/supervisor.js';
import { timezone } from '../../protocol/config/values.js';
import { messageOf } from '../../protocol/errors.js';
import { digestDue } from '../../protocol/events/index.js';
import { HAL } from '../access/index.js';
import type { Alerts } from '../alerts/index.js';
import { fetchWithLogin } from '../channels/index.js';
import type { EventLog } from '../events/index.js';
import { timezoneName, today } from '../ledger/index.js';
import type { Notifier } from '../notifications/index.js';
import type { Runs } from '../runs/index.js';
import type { Workflows } from '../temporal/index.js';
import { alertTargetsOf } from './routes.js';

const PING_EVERY_MS = 60_000;
const PING_ALERT = 'ping_url';
const ALARMING_PINGS = 3;
const DAY_MS = 24 * 60 * 60 * 1000;

export interface PeriodicParts {
  config: Pick<SupervisorConfig, 'digest' | 'ping_url'>;
  targets: string[];
  events: EventLog;
  alerts: Alerts;
  runs: Runs;
  workflows: Workflows;
  notifier: Notifier;
}

export function scheduleDigest({
  config,
  targets,
  events,
  runs,
  workflows,
  notifier,
}: PeriodicParts): PeriodicActivities['postDigest'] {
  const { at, target } = config.digest;
  const readers = at === null ? [] : target === null ? alertTargetsOf(targets) : [target];
  const [hour = 0, minute = 0] = at?.split(':').map(Number) ?? [];
  const zone = timezone.safeParse(timezoneName()).data ?? 'UTC';
  workflows.schedule({
    id: 'digest',
    workflowType: 'digest',
    when: readers.length === 0 ? null : { hour, minute, timezone: zone },
  });

  events.on(digestDue, (_event, data, id) => {
    for (const reader of readers)
      notifier.notify(reader, {
        id,
        type: digestDue.type,
        data,
        node: null,
        project: null,
        runId: null,
        sessionId: null,
      });
  });

  return async () => {
    // Whoever names a target wants it every day.
    const isWanted =
      target !== null || runs.table.liveSince(new Date(Date.now() - DAY_MS).toISOString(), HAL).length > 0;
    if (isWanted) events.record(digestDue, { key: `digest/${today()}` }, { day: today() });
    return isWanted;
  };
}

/** On a Schedule, so that the pings also stop when Temporal does: nothing is supervised then. */
export function schedulePing({
  config: { ping_url },
  alerts,
  workflows,
}: PeriodicParts): PeriodicActivities['ping'] {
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
    if (failures >= ALARMING_PINGS)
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
