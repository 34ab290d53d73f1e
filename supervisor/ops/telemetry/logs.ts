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

/** What is worth a line in the log, or a count: the course of runs and nodes, and not their activity. */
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
  function logEvent(
    { type, node, project, runId, sessionId, data }: NewEvent,
    _data: unknown,
    eventId: number,
  ): void {
    const { state, reason, cause } = data;
    const line = {
      eventId,
      nodeId: node?.id,
      node: node?.name,
      project,
      runId,
      sessionId,
      state,
      reason,
      cause,
    };
    store.afterCommit(() => log.info(line, type));
  }

  return {
    projections: NOTABLE_EVENTS.map((type) => onEvent(type, logEvent)),
    hookHandlers: [on(auditEntryCommitted, ({ args: _args, at: _at, ...entry }) => log.info(entry, 'audit'))],
  };
}
