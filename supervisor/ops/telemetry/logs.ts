import * as events from '../../../protocol/events/index.js';
import { auditEntryCommitted, type Capability, type NewEvent, on, onEvent } from '../../core/index.js';
import type { RunServices } from '../../runs/index.js';

/** The events that are logged and counted: changes of state, and not the activity of sessions. */
export const NOTABLE_EVENTS: events.EventType<unknown>[] = [
  events.runStarted,
  events.runChanged,
  events.runWaiting,
  events.runResumed,
  events.runHandover,
  events.runMoved,
  events.runChecked,
  events.runDone,
  events.runFailed,
  events.runKilled,
  events.approvalRequested,
  events.approvalDecided,
  events.budgetExceeded,
  events.nodeOnline,
  events.nodeDegraded,
  events.nodeOffline,
  events.eventsMissing,
  events.eventRefused,
  events.alertRaised,
];

/** A line names things by their ids. Goals, messages and arguments stay in the database, behind a token. */
export function logChanges({ store, log }: RunServices): Capability {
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
