import type { Logger } from '../../platform/log.js';
import type { HalError } from '../../protocol/errors.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import { CHANNEL_DESTINATIONS } from '../chat/index.js';
import type { Alerts, Capability, Outbox, Store } from '../core/index.js';
import type { Hub } from '../nodes/index.js';

const MIGRATIONS = ['CREATE TABLE storage_probe (filler BLOB NOT NULL);'];

export const STORAGE_ALERT = 'storage';

const PROBE_EVERY_MS = 1000;
/** More than a frame, so that a disk with a few free blocks does not pass. */
const PROBE_BYTES = 2 * MAX_FRAME_BYTES;

export interface StorageDeps {
  store: Store;
  alerts: Alerts;
  hub: Hub;
  outbox: Outbox;
  log: Logger;
}

/** Says so while the database cannot be written, and has the nodes send again what the hub could not take. */
export class FullDiskWatch implements Capability {
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly deps: StorageDeps) {
    deps.store.migrate('storage', MIGRATIONS);
    deps.store.changes.on('failed', (error) => this.onFailure(error));
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private onFailure({ message: cause, hint }: HalError): void {
    const { alerts, log } = this.deps;
    if (alerts.unrecorded) return;

    const message = `The supervisor cannot write its database (${cause}), so it acknowledges no events. The nodes keep them.`;
    alerts.unrecorded = { cause: STORAGE_ALERT, message, hint, raisedAt: new Date().toISOString() };
    // A message whose delivery cannot be recorded would be posted again and again.
    this.deps.outbox.hold(CHANNEL_DESTINATIONS);
    log.error(`${message} ${hint}`);
    this.timer = setInterval(() => this.probe(), PROBE_EVERY_MS).unref();
  }

  private probe(): void {
    const { store, alerts, hub, log } = this.deps;
    try {
      store.transaction(() =>
        store.statement('INSERT INTO storage_probe VALUES (zeroblob(?))').run(PROBE_BYTES),
      );
      store.transaction(() => {
        store.statement('DELETE FROM storage_probe').run();
        this.tellAfterwards();
      });
    } catch {
      return;
    }

    clearInterval(this.timer);
    alerts.unrecorded = undefined;
    log.info('The database can be written again.');
    hub.resume();
    this.deps.outbox.release(CHANNEL_DESTINATIONS);
  }

  /** No channel could be told while it lasted. */
  private tellAfterwards(): void {
    const { alerts } = this.deps;
    const message = `The supervisor could not write its database from ${alerts.unrecorded?.raisedAt} until now.`;
    alerts.raise(STORAGE_ALERT, {
      message,
      hint: 'See that its disk has room. The nodes have kept their events.',
    });
    alerts.clear(STORAGE_ALERT);
  }
}
