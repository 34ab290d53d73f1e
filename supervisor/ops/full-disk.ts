import type { HalError } from '../../protocol/errors.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import { CHANNEL_DESTINATIONS } from '../chat/index.js';
import { type Capability, column } from '../core/index.js';
import type { NodeServices } from '../nodes/index.js';

const MIGRATIONS = ['CREATE TABLE storage_probe (filler BLOB NOT NULL);'];

const COLUMNS = { filler: column.text };

export const STORAGE_ALERT = 'storage';

const PROBE_EVERY_MS = 1000;
/** More than a frame, so that a disk with a few free blocks does not pass. */
const PROBE_BYTES = 2 * MAX_FRAME_BYTES;

/** Shows an alert while the database cannot be written. Afterwards the nodes resend what the hub could not store. */
export function watchForFullDisk(deps: NodeServices): Capability {
  const { alerts, log, store, hub, outbox } = deps;
  const table = store.migrate('storage', MIGRATIONS).table('storageProbe', COLUMNS);
  store.changes.on('failed', onFailure);

  let timer: NodeJS.Timeout | undefined;

  function onFailure({ message: cause, hint }: HalError): void {
    if (alerts.unrecorded) return;

    const message = `The supervisor cannot write its database (${cause}), so it acknowledges no events. The nodes keep them.`;
    alerts.unrecorded = { cause: STORAGE_ALERT, message, hint, raisedAt: new Date().toISOString() };
    // A message whose delivery cannot be recorded would be posted again and again.
    outbox.hold(CHANNEL_DESTINATIONS);
    log.error(`${message} ${hint}`);
    timer = setInterval(() => probe(), PROBE_EVERY_MS).unref();
  }

  function probe(): void {
    try {
      store.transaction(() => table.insert({ filler: '0'.repeat(PROBE_BYTES) }));
      store.transaction(() => {
        table.delete({});
        logOutage();
      });
    } catch {
      return;
    }

    clearInterval(timer);
    alerts.unrecorded = undefined;
    log.info('The database can be written again.');
    hub.resume();
    outbox.release(CHANNEL_DESTINATIONS);
  }

  /** Raises and clears the alert, so that the channels learn of the outage now. */
  function logOutage(): void {
    const message = `The supervisor could not write its database from ${alerts.unrecorded?.raisedAt} until now.`;
    alerts.raise(STORAGE_ALERT, {
      message,
      hint: 'See that its disk has room. The nodes have kept their events.',
    });
    alerts.clear(STORAGE_ALERT);
  }

  return { stop: () => clearInterval(timer) };
}
