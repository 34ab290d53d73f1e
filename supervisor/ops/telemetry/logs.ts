import type { Logger } from '../../../platform/log.js';
import {
  alertRaised,
  approvalDecided,
  approvalRequested,
  budgetExceeded,
  eventRefused,
  eventsMissing,
  type EventType,
  nodeDegraded,
  nodeOffline,
  nodeOnline,
  runChanged,
  runChecked,
  runDone,
  runFailed,
  runHandover,
  runKilled,
  runMoved,
  runResumed,
  runStarted,
  runWaiting,
} from '../../../protocol/events/index.js';
import {
  auditEntryCommitted,
  type Capability,
  type NewEvent,
  on,
  onEvent,
  type Store,
} from '../../core/index.js';

/** The events that are logged and counted: changes of state, and not the activity of sessions. */
export const NOTABLE_EVENTS: EventType<unknown>[] = [
  runStarted,
  runChanged,
  runWaiting,
  runResumed,
  runHandover,
  runMoved,
  runChecked,
  runDone,
  runFailed,
  runKilled,
  approvalRequested,
  approvalDecided,
  budgetExceeded,
  nodeOnline,
  nodeDegraded,
  nodeOffline,
  eventsMissing,
  eventRefused,
  alertRaised,
];

/** A line names things by their ids. Goals, messages and arguments stay in the database, behind a token. */
export function logChanges({ store, log }: { store: Store; log: Logger }): Capability {
  function logEvent(event: NewEvent, _data: unknown, eventId: number): void {
    const { type, node, project, runId, sessionId, data } = event;
    const { state, reason, cause } = data;
    const ids = { eventId, nodeId: node?.id, node: node?.name, project, runId, sessionId };
    store.afterCommit(() => log.info({ ...ids, state, reason, cause }, type));
  }

  return {
    projections: NOTABLE_EVENTS.map((type) => onEvent(type, logEvent)),
    hookHandlers: [on(auditEntryCommitted, ({ args: _args, at: _at, ...entry }) => log.info(entry, 'audit'))],
  };
}
