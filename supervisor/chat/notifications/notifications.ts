import type { Logger } from '../../../platform/log.js';
import {
  askAs,
  type Capability,
  type Dispatch,
  type EventLog,
  type EventReader,
  HAL,
  on,
  type Outbox,
  type Settings,
  settingsReloaded,
  type Store,
  type Teams,
} from '../../core/index.js';
import type { Sessions } from '../../nodes/index.js';
import type { ApprovalInbox, Runs } from '../../runs/index.js';
import type { Channels } from '../channels/channels.js';
import { testHandler } from '../channels/test-command.js';
import { Composer } from '../commands/composer.js';
import { ChatCommandHandler } from '../commands/handler.js';
import { People } from '../commands/people.js';
import { Notifier } from './notifier.js';
import { NotificationRenderer } from './renderer.js';
import { Replies } from './replies.js';
import { Threads } from './threads.js';

export interface NotificationDeps {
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
export function createNotifications(deps: NotificationDeps): Capability & { notifier: Notifier } {
  const { store, channels, teams, runs, inbox, dispatch, log } = deps;
  const ask = askAs(HAL, dispatch);
  const composer = new Composer(store, runs, inbox, deps.publicUrl);
  const desk = new ChatCommandHandler({
    people: new People(channels.config, teams),
    dispatch,
    composer,
    log,
  });
  const threads = new Threads(deps);
  const notifier = new Notifier({ ...deps, composer, threads, looks: new NotificationRenderer(deps) });
  const replies = new Replies({ ...deps, ask, composer, threads, desk });

  return {
    projections: replies.projections,
    hookHandlers: [
      ...notifier.approvals.hookHandlers,
      on(settingsReloaded, (changed) => changed.includes('teams') && notifier.dropForeign()),
    ],

    notifier,
    commands: [testHandler(channels, deps.settings)],
    start() {
      composer.buttons.forgetOld();
      notifier.start();
      channels.start({ desk, onReply: (person, reply) => replies.hear(person, reply) });
    },
    stop: () => channels.stop(),
  };
}
