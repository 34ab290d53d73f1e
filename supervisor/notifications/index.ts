import type { Logger } from '../../platform/log.js';
import { HAL } from '../access/index.js';
import type { ApprovalInbox } from '../approvals/index.js';
import type { Capability } from '../capability.js';
import { type Channels, testHandler } from '../channels/index.js';
import { ChatDesk, Composer, People } from '../chat/index.js';
import { askAs, type Dispatch } from '../commands/index.js';
import type { EventLog, EventReader } from '../events/index.js';
import type { Outbox } from '../outbox/index.js';
import type { Runs } from '../runs/index.js';
import type { Sessions } from '../sessions/index.js';
import type { Settings, Teams } from '../settings/index.js';
import type { Store } from '../store/index.js';
import { Looks } from './looks.js';
import { Notifier } from './notifier.js';
import { Replies } from './replies.js';
import { Threads } from './threads.js';

export { approvalIdOf } from './looks.js';
export { CHANNEL_DESTINATIONS } from './threads.js';
export type { Notifier };

export interface NotificationNeeds {
  store: Store;
  events: EventLog;
  reader: EventReader;
  outbox: Outbox;
  channels: Channels;
  settings: Settings;
  teams: Teams;
  runs: Runs;
  sessions: Sessions;
  inbox: ApprovalInbox;
  dispatch: Dispatch;
  publicUrl: string | null;
  log: Logger;
}

/** All that Hal says in the channels, and all that people say back. */
export function createNotifications(needs: NotificationNeeds): Capability & { notifier: Notifier } {
  const { store, channels, teams, runs, inbox, dispatch, log } = needs;
  const ask = askAs(HAL, dispatch);
  const composer = new Composer(store, runs, inbox, needs.publicUrl);
  const desk = new ChatDesk({ people: new People(channels.config, teams), dispatch, composer, log });
  const threads = new Threads(needs);
  const notifier = new Notifier({ ...needs, composer, threads, looks: new Looks(needs) });
  const replies = new Replies({ ...needs, ask, composer, threads, desk });
  needs.settings.changes.on('reloaded', (changed) => changed.includes('teams') && notifier.dropForeign());

  return {
    notifier,
    commands: [testHandler(channels, needs.settings)],
    start() {
      composer.buttons.forgetOld();
      notifier.start();
      channels.start({ desk, onReply: (person, reply) => replies.hear(person, reply) });
    },
    stop: () => channels.stop(),
  };
}
