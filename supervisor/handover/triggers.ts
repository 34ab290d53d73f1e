import { sessionCompacted, sessionIdle, sessionUsage, taskCompleted } from '../../protocol/events/index.js';
import type { EventLog } from '../events/index.js';
import type { Runs } from '../runs/index.js';
import type { Sessions } from '../sessions/index.js';

/** Tells a run's workflow what may call for a handover. The workflow decides. */
export function wireTriggers({
  events,
  runs,
  sessions,
}: {
  events: EventLog;
  runs: Runs;
  sessions: Sessions;
}): void {
  const { lifecycle } = runs;

  events.on(sessionCompacted, (event) => {
    const run = lifecycle.runOf(event);
    if (run) lifecycle.change(run.id, { news: 'the session compacted' });
  });

  events.on(sessionIdle, (event, { turn }) => {
    const run = turn?.report.status === 'task_done' ? lifecycle.runOf(event) : undefined;
    if (!turn || !run?.session_id || run.handover !== null) return;

    // The line stands until the next session, and the task may be reported with it again.
    const task = sessions.get(run.session_id)?.currentTask ?? null;
    const subject = { ...lifecycle.subjectOf(run), key: `${run.session_id}/task/${task}` };
    events.record(taskCompleted, subject, { task, summary: turn.report.summary });
  });

  // Usage is the hub's hot path, which pays for this only where a config asks for it.
  if (runs.policies().every(({ handover }) => handover.atContextPercent === null)) return;
  events.on(sessionUsage, (event) => {
    const run = lifecycle.runOf(event);
    if (!run?.session_id || run.handover !== null) return;

    const limit = runs.policyOf(run.project).handover.atContextPercent;
    const isFull = limit !== null && sessions.viewOf(run.session_id).contextPercent >= limit;
    if (isFull) lifecycle.change(run.id, { news: "the session's context is full" });
  });
}
