import { timezone } from '../../../protocol/config/values.js';
import { DAY_MS } from '../../../protocol/durations.js';
import { digestDue } from '../../../protocol/events/index.js';
import { type Capability, EVERY_TEAM, onEvent } from '../../core/index.js';
import { timezoneName, today } from '../../cost/index.js';
import type { RunServices } from '../../runs/index.js';
import { NO_SUBJECT } from '../channels/port.js';
import type { Notifier } from '../notifications/notifier.js';
import { alertTargetsOf } from './routes.js';

export type DigestDeps = RunServices & {
  targets: string[];
  notifier: Notifier;
};

export function scheduleDigest(deps: DigestDeps): Capability {
  const { settings, teams, targets, events, runs, workflows, notifier } = deps;
  const { at, target } = settings.config.digest;
  const [hour = 0, minute = 0] = at?.split(':').map(Number) ?? [];
  const zone = timezone.safeParse(timezoneName()).data ?? 'UTC';
  workflows.schedule({
    id: 'digest',
    workflowType: 'digest',
    when: at === null || targets.length === 0 ? null : { hour, minute, timezone: zone },
  });

  /** `digest.target` gets it daily, and other channels only if a run that they may see was live in the last day. */
  function recipients(): string[] {
    const [ofFleet = [], ...ofTeams] = teams.divide(targets).map(alertTargetsOf);
    const since = new Date(Date.now() - DAY_MS).toISOString();
    const hadRuns = (reader: string): boolean =>
      runs.table.liveSince(since, teams.readerOf(reader)).length > 0;
    return [...(target === null ? ofFleet.filter(hadRuns) : [target]), ...ofTeams.flat().filter(hadRuns)];
  }

  async function postDigest(): Promise<boolean> {
    const isWanted = recipients().length > 0;
    if (isWanted) events.record(digestDue, { key: `digest/${today()}`, teams: EVERY_TEAM }, { day: today() });
    return isWanted;
  }

  return {
    activities: { postDigest },
    projections: [
      onEvent(digestDue, (_event, data, id) => {
        for (const reader of recipients())
          notifier.notify(reader, { ...NO_SUBJECT, id, type: digestDue.type, data });
      }),
    ],
  };
}
