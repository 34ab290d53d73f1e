import type { Dispatch, Group } from '../core/index.js';
import type { CostServices } from '../cost/index.js';
import type { RunServices } from '../runs/index.js';
import { Channels } from './channels/channels.js';
import { createNotifications } from './notifications/notifications.js';
import { createRouting } from './routing/routing.js';

export function chatGroup(
  lower: RunServices & CostServices,
  dispatch: Dispatch,
): Group<{ channels: Channels }> {
  const { config, alerts, log } = lower;
  const channels = new Channels(config.channels, alerts, log);
  const notifications = createNotifications({ ...lower, channels, dispatch });
  const routing = createRouting({ ...lower, targets: channels.targets, notifier: notifications.notifier });
  return { services: { channels }, capabilities: { notifications, routing } };
}
