import type { PeriodicActivities } from '../../activities/index.js';
import { timezone } from '../../protocol/config/values.js';
import { messageOf } from '../../protocol/errors.js';
import { digestDue } from '../../protocol/events/index.js';
import { EVERY_TEAM } from '../access/index.js';
import type { Alerts } from '../alerts/index.js';
import { fetchWithLogin } from '../channels/index.js';
import type { EventLog } from '../events/index.js';
import { timezoneName, today } from '../ledger/index.js';
import type { Notifier } from '../notifications/index.js';
import type { Runs } from '../runs/index.js';
import type { Settings, Teams } from '../settings/index.js';
import type { Workflows } from '../temporal/index.js';
import { alertTargetsOf } from './routes.js';

const PING_EVERY_MS = 60_000;
const PING_ALERT = 'ping_url';
const ALARMING_PINGS = 3;
const DAY_MS = 24 * 60 * 60 * 1000;

export interface PeriodicParts {
  settings: Settings;
  teams: Teams;
  targets: string[];
  events: EventLog;
  alerts: Alerts;
  runs: Runs;
  workflows: Workflows;
  notifier: Notifier;
}

export function scheduleDigest({
  settings,
  teams,
  targets,
  events,
  runs,
  workflows,
  notifier,
}: PeriodicParts): PeriodicActivities['postDigest'] {
  const { at, target } = settings.config.digest;
  const [hour = 0, minute = 0] = at?.split(':').map(Number) ?? [];
  const zone = timezone.safeParse(timezoneName()).data ?? 'UTC';
  workflows.schedule({
    id: 'digest',
    workflowType: 'digest',
    when: at === null || targets.length === 0 ? null : { hour, minute, timezone: zone },
  });

  /** Whoever names a target wants it every day. The other channels get it only if they had a run to hear of. */
  function readers(): string[] {
    const [ofFleet = [], ...ofTeams] = teams.divide(targets).map(alertTargetsOf);
    const since = new Date(Date.now() - DAY_MS).toISOString();
    const hadRuns = (reader: string): boolean =>
      runs.table.liveSince(since, teams.readerOf(reader)).length > 0;
    return [...(target === null ? ofFleet.filter(hadRuns) : [target]), ...ofTeams.flat().filter(hadRuns)];
  }

  events.on(digestDue, (_event, data, id) => {
    for (const reader of readers())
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
    const isWanted = readers().length > 0;
    if (isWanted) events.record(digestDue, { key: `digest/${today()}`, teams: EVERY_TEAM }, { day: today() });
    return isWanted;
  };
}

/** On a Schedule, so that the pings also stop when Temporal does: nothing is supervised then. */
export function schedulePing({ settings, alerts, workflows }: PeriodicParts): PeriodicActivities['ping'] {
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
