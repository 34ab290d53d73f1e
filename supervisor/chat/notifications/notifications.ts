import { type Capability, type Dispatch, on, settingsReloaded } from '../../core/index.js';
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
  const { channels, teams, dispatch, log } = deps;
  const composer = new MessageComposer(deps);
  const access = new ChatAccess(channels.config, teams);
  const handler = new ChatCommandHandler({ access, dispatch, composer, log });
  const threads = new Threads(deps);
  const notifier = new Notifier({ ...deps, composer, threads, renderer: new NotificationRenderer(deps) });
  const replies = new Replies({ ...deps, composer, threads, handler });

  return {
    projections: replies.projections,
    hookHandlers: [
      ...notifier.approvals.hookHandlers,
      on(settingsReloaded, (changed) => changed.includes('teams') && notifier.dropQueuedForOtherTeams()),
    ],

    notifier,
    commands: [testHandler(channels, deps.settings)],
    start() {
      notifier.start();
      channels.start({ handler, onReply: (person, reply) => replies.receive(person, reply) });
    },
    stop: () => channels.stop(),
  };
}
