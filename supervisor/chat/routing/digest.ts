import { timezone } from '../../../protocol/config/values.js';
import { DAY_MS } from '../../../protocol/durations.js';
import { digestDue } from '../../../protocol/events/index.js';
import {
  type Capability,
  type EventLog,
  EVERY_TEAM,
  onEvent,
  type Settings,
  type Teams,
  type WorkflowClient,
} from '../../core/index.js';
import { timezoneName, today } from '../../cost/index.js';
import type { Runs } from '../../runs/index.js';
import type { Notifier } from '../notifications/notifier.js';
import { alertTargetsOf } from './routes.js';

export interface DigestDeps {
  settings: Settings;
  teams: Teams;
  targets: string[];
  events: EventLog;
  runs: Runs;
  workflows: WorkflowClient;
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
}: DigestDeps): Capability {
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

  async function postDigest(): Promise<boolean> {
    const isWanted = readers().length > 0;
    if (isWanted) events.record(digestDue, { key: `digest/${today()}`, teams: EVERY_TEAM }, { day: today() });
    return isWanted;
  }

  return {
    activities: { postDigest },
    projections: [
      onEvent(digestDue, (_event, data, id) => {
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
      }),
    ],
  };
}
