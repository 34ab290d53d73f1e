import type { Logger } from '../../../platform/log.js';
import { reloadCommand } from '../../../protocol/commands/index.js';
import type { SupervisorConfig } from '../../../protocol/config/supervisor.js';
import { HalError } from '../../../protocol/errors.js';
import { configReloaded } from '../../../protocol/events/index.js';
import type { Actor } from '../access/actor.js';
import type { Capability } from '../capability.js';
import { dispatchAs, type Dispatch } from '../commands/ask.js';
import { prepareThenHandle } from '../commands/handler.js';
import type { CoreServices } from '../group.js';
import { defineHook } from '../hooks.js';

export const CONFIG_ALERT = 'config';

const HANG_UP: Actor = { name: 'SIGHUP', access: 'admin', team: null, surface: 'signal' };

/** Also after a reload that changes nothing. */
export const settingsReloaded = defineHook<[changed: string[]]>();

/** A file that is refused also raises an alert, as the next start would fail on it. */
export function createReload({
  hooks,
  settings,
  readConfig,
  store,
  events,
  alerts,
}: Omit<CoreServices, 'registry'>): Capability {
  function readOrAlert(): SupervisorConfig {
    try {
      return readConfig();
    } catch (thrown) {
      const { code, message, hint } = HalError.from(thrown);
      const refusal = new HalError(
        code,
        `The config is refused, and the old settings stay in force.\n${message}`,
        hint,
      );
      alerts.raise(CONFIG_ALERT, refusal);
      throw refusal;
    }
  }

  const reload = prepareThenHandle(reloadCommand, async (_args, actor) => {
    const read = readOrAlert();
    return () => {
      const { changed, needsRestart } = settings.reload(read, store);
      hooks.call(settingsReloaded, changed);
      if (changed.length > 0) events.record(configReloaded, {}, { changed, by: actor.name });
      alerts.clear(CONFIG_ALERT);
      return { changed, needsRestart, certificateRead: settings.config.server.tls !== null };
    };
  });

  return { commands: [reload], start: () => alerts.clear(CONFIG_ALERT) };
}

/** Through the dispatcher, so that it is audited like any other change. */
export function reloadOnHangUp(dispatch: Dispatch, log: Logger): void {
  process.on('SIGHUP', () => {
    dispatchAs(HANG_UP, dispatch)(reloadCommand, {}).then(
      (outcome) => log[outcome.needsRestart.length > 0 ? 'warn' : 'info'](outcome, 'The config is reloaded.'),
      (error: unknown) => log.error(HalError.from(error).explanation),
    );
  });
}
