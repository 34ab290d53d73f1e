import type { Event } from '../records/index.js';
import { oneLine } from '../text.js';
import * as account from './account.js';
import * as approvals from './approvals.js';
import * as budgets from './budgets.js';
import { CUSTOM_EVENT_PREFIX, customEvent } from './custom.js';
import type { EventType } from './definition.js';
import * as environment from './environment.js';
import * as fleet from './fleet.js';
import * as jobs from './jobs.js';
import * as plans from './plans.js';
import * as projects from './projects.js';
import * as routing from './routing.js';
import * as runs from './runs.js';
import * as sessions from './sessions.js';

export * from './account.js';
export * from './approvals.js';
export * from './budgets.js';
export * from './custom.js';
export * from './definition.js';
export * from './environment.js';
export * from './fleet.js';
export * from './jobs.js';
export * from './plans.js';
export * from './projects.js';
export * from './routing.js';
export * from './runs.js';
export * from './sessions.js';

export const EVENT_TYPES: EventType<unknown>[] = [
  runs,
  account,
  sessions,
  approvals,
  jobs,
  fleet,
  environment,
  projects,
  plans,
  budgets,
  routing,
]
  .flatMap((module) => Object.values(module))
  .filter((exported) => 'meaning' in exported);

const byType = new Map(EVENT_TYPES.map((definition) => [definition.type, definition]));

/** The event types that a node may send. Any other known type can only come from the supervisor. */
const NODE_EVENT_TYPES = new Set<EventType<unknown>>([
  ...[sessions, jobs].flatMap((module) => Object.values(module)).filter((exported) => 'meaning' in exported),
  account.runMeasured,
  approvals.sessionAsked,
  approvals.askClosed,
  approvals.toolDenied,
  budgets.allowanceAsked,
  budgets.allowanceReturned,
  environment.agentMdUpdated,
  environment.envCheckFailed,
  environment.envDriftDetected,
  environment.provisionComplete,
  fleet.eventsMissing,
  projects.projectReported,
  projects.worktreeKept,
  projects.worktreeRemoved,
  runs.checkoutChanged,
  runs.runCautioned,
  runs.taskCompleted,
]);

/** An unknown type is accepted: it may come from a newer node, and has no effect. */
export function mayComeFromNode(type: string): boolean {
  const definition = byType.get(type);
  return definition === undefined || NODE_EVENT_TYPES.has(definition);
}

/** An event's data in one line. Events that this version does not know show their JSON. */
export function describeEvent({ type, data }: Pick<Event, 'type' | 'data'>, limit: number = 400): string {
  const definition = type.startsWith(CUSTOM_EVENT_PREFIX) ? customEvent(type) : byType.get(type);
  return oneLine(definition?.describe(data) ?? JSON.stringify(data), limit);
}
