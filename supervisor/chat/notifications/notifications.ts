import { askAs, type Capability, type Dispatch, HAL, on, settingsReloaded } from '../../core/index.js';
import type { RunServices } from '../../runs/index.js';
import type { Channels } from '../channels/channels.js';
import { testHandler } from '../channels/test-command.js';
import { ChatAccess } from '../commands/access.js';
import { MessageComposer } from '../commands/composer.js';
import { ChatCommandHandler } from '../commands/handler.js';
import { Notifier } from './notifier.js';
import { NotificationRenderer } from './renderer.js';
import { Replies } from './replies.js';
import { Threads } from './threads.js';

/** Notifications to the channels, and the commands and replies that come from them. */
export function createNotifications(
  deps: RunServices & { channels: Channels; dispatch: Dispatch },
): Capability & { notifier: Notifier } {
  const { store, channels, teams, runs, inbox, dispatch, log } = deps;
  const ask = askAs(HAL, dispatch);
  const composer = new MessageComposer(store, runs, inbox, deps.config.server.public_url);
  const handler = new ChatCommandHandler({
    access: new ChatAccess(channels.config, teams),
    dispatch,
    composer,
    log,
  });
  const threads = new Threads(deps);
  const notifier = new Notifier({ ...deps, composer, threads, renderer: new NotificationRenderer(deps) });
  const replies = new Replies({ ...deps, ask, composer, threads, handler });

  return {
    projections: replies.projections,
    hookHandlers: [
      ...notifier.approvals.hookHandlers,
      on(settingsReloaded, (changed) => changed.includes('teams') && notifier.dropInvisible()),
    ],

    notifier,
    commands: [testHandler(channels, deps.settings)],
    start() {
      composer.buttons.deleteExpired();
      notifier.start();
      channels.start({ handler, onReply: (person, reply) => replies.receive(person, reply) });
    },
    stop: () => channels.stop(),
  };
}
