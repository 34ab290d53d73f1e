import { EventLog } from '../../supervisor/events/log.js';
import { Projections } from '../../supervisor/events/projections.js';
import { Outbox } from '../../supervisor/outbox/outbox.js';
import type { Store } from '../../supervisor/store/store.js';
import { silentLog } from './failures.js';

export function eventLogOn(store: Store, outbox = new Outbox(store, silentLog)) {
  return new EventLog(store, new Projections(store, outbox, silentLog));
}
