import type { HalError } from '../../protocol/errors.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import { CHANNEL_DESTINATIONS } from '../chat/index.js';
import { type Capability, column, type Table } from '../core/index.js';
import type { NodeServices } from '../nodes/index.js';

const MIGRATIONS = ['CREATE TABLE storage_probe (filler BLOB NOT NULL);'];

const COLUMNS = { filler: column.text };

export const STORAGE_ALERT = 'storage';

const PROBE_EVERY_MS = 1000;
/** More than a frame, so that a disk with a few free blocks does not pass. */
const PROBE_BYTES = 2 * MAX_FRAME_BYTES;

export type FullDiskDeps = Pick<NodeServices, 'store' | 'alerts' | 'hub' | 'outbox' | 'log'>;

/** Shows an alert while the database cannot be written. Afterwards the nodes resend what the hub could not store. */
export class FullDiskWatch implements Capability {
  private readonly table: Table<'storageProbe', typeof COLUMNS>;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly deps: FullDiskDeps) {
    deps.store.migrate('storage', MIGRATIONS);
    this.table = deps.store.table('storageProbe', COLUMNS);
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
      store.transaction(() => this.table.insert({ filler: '0'.repeat(PROBE_BYTES) }));
      store.transaction(() => {
        this.table.delete({});
        this.logOutage();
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

  /** Raises and clears the alert, so that the channels learn of the outage now. */
  private logOutage(): void {
    const { alerts } = this.deps;
    const message = `The supervisor could not write its database from ${alerts.unrecorded?.raisedAt} until now.`;
    alerts.raise(STORAGE_ALERT, {
      message,
      hint: 'See that its disk has room. The nodes have kept their events.',
    });
    alerts.clear(STORAGE_ALERT);
  }
}
