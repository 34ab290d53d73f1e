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
import type { Audit, EventLog, Store } from '../../core/index.js';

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
export function logChanges({
  store,
  events,
  audit,
  log,
}: {
  store: Store;
  events: EventLog;
  audit: Audit;
  log: Logger;
}): void {
  for (const type of NOTABLE_EVENTS) {
    events.on(type, ({ node, project, runId, sessionId, data: { state, reason, cause } }, _data, eventId) => {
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
      store.afterCommit(() => log.info(line, type.type));
    });
  }
  audit.changes.on('recorded', ({ args: _args, at: _at, ...entry }) => log.info(entry, 'audit'));
}
