import { EventLog } from '../../supervisor/core/events/log.js';
import { Projector } from '../../supervisor/core/events/projector.js';
import { Hooks } from '../../supervisor/core/hooks.js';
import { Outbox } from '../../supervisor/core/outbox/outbox.js';
import type { Store } from '../../supervisor/core/store/store.js';
import { silentLog } from './failures.js';

export function eventLogOn(store: Store, hooks = new Hooks()) {
  return new EventLog(store, new Projector(store, new Outbox(store, hooks, silentLog), hooks, silentLog));
}
