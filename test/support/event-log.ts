import { EventLog } from '../../supervisor/core/events/log.js';
import { Projections } from '../../supervisor/core/events/projections.js';
import { Outbox } from '../../supervisor/core/outbox/outbox.js';
import type { Store } from '../../supervisor/core/store/store.js';
import { silentLog } from './failures.js';

export function eventLogOn(store: Store, outbox = new Outbox(store, silentLog)) {
  return new EventLog(store, new Projections(store, outbox, silentLog));
}
