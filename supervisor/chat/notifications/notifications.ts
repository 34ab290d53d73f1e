import type { Logger } from '../../../platform/log.js';
import {
  askAs,
  type Capability,
  type Dispatch,
  type EventLog,
  type EventReader,
  HAL,
  type Outbox,
  type Settings,
  type Store,
  type Teams,
} from '../../core/index.js';
import type { Sessions } from '../../nodes/index.js';
import type { ApprovalInbox, Runs } from '../../runs/index.js';
import type { Channels } from '../channels/channels.js';
import { testHandler } from '../channels/test-command.js';
import { Composer } from '../commands/composer.js';
import { ChatDesk } from '../commands/handler.js';
import { People } from '../commands/people.js';
import { Notifier } from './notifier.js';
import { Looks } from './renderer.js';
import { Replies } from './replies.js';
import { Threads } from './threads.js';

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
