import type { Diagnosis } from '../../../protocol/commands/index.js';
import { ERRORS } from '../../../protocol/errors.js';
import { CHANNEL_ALERTS, type Channels } from '../../chat/index.js';
import { CONFIG_ALERT, TEMPORAL_ALERT } from '../../core/index.js';
import type { RunServices } from '../../runs/index.js';
import { STORAGE_ALERT } from '../full-disk.js';
import { fail, note, orPass, pass } from './diagnosis.js';
import { examineTokens, examineTransport } from './exposure.js';

export type SetupDeps = RunServices & { channels: Channels };

/** All that the supervisor knows without asking a node. */
export function examineSetup(deps: SetupDeps): Diagnosis[] {
  return [
    ...examineTemporal(deps),
    ...examineChannels(deps),
    ...examineTokens(deps),
    ...examineTransport(deps),
    ...otherAlerts(deps),
  ];
}

function examineTemporal({ settings, alerts, workflows }: SetupDeps): Diagnosis[] {
  const { address } = settings.config.temporal;
  const alert = alerts.list().find(({ cause }) => cause === TEMPORAL_ALERT);
  if (alert) return [fail('temporal', address, alert.message, alert.hint)];
  if (!workflows.isReachable)
    return [fail('temporal', address, 'It has not answered yet.', ERRORS.temporal_unavailable.hint)];
  return [pass('temporal', address, address === null ? 'The embedded server answers.' : 'It answers.')];
}

function examineChannels({ channels, teams, alerts }: SetupDeps): Diagnosis[] {
  const broken = new Map(
    alerts
      .list()
      .filter(({ cause }) => cause.startsWith(CHANNEL_ALERTS))
      .map(({ cause, message, hint }) => [cause.slice(CHANNEL_ALERTS.length), { message, hint }]),
  );
  for (const name of channels.chatNames) {
    const failure = channels.connectionOf(name);
    if (failure === undefined)
      broken.set(name, { message: 'It is still connecting.', hint: '`halctl channels test` waits for it.' });
    else if (failure) broken.set(name, channels.health.describe(failure));
  }

  const [ofFleet = []] = teams.divide(channels.targets);
  const noAlertChannel = note(
    'channels',
    null,
    "No channel takes the fleet's alerts.",
    'Add one under `channels`, and give it to no team.',
  );
  const found = [...broken].map(([name, { message, hint }]) => fail('channels', name, message, hint));
  return orPass(
    [...found, ...(ofFleet.length === 0 ? [noAlertChannel] : [])],
    'channels',
    'The chats are connected, and no message is held back.',
  );
}

function otherAlerts({ alerts }: SetupDeps): Diagnosis[] {
  const others = alerts
    .list()
    .filter(({ cause }) => cause !== TEMPORAL_ALERT && !cause.startsWith(CHANNEL_ALERTS));
  const found = others.map(({ cause, message, hint }) =>
    (cause === STORAGE_ALERT || cause === CONFIG_ALERT ? fail : note)('alerts', cause, message, hint),
  );
  return orPass(found, 'alerts', 'No other alert stands.');
}
