import {
  sessionCompacted,
  sessionIdle,
  sessionUsage,
  taskCompleted,
} from '../../../protocol/events/index.js';
import { type Capability, onEvent } from '../../core/index.js';
import type { RunServices, StoredRun } from '../../runs/index.js';

/** Tells a run's workflow what may call for a handover. The workflow decides. */
export function watchHandoverTriggers(deps: RunServices): Capability {
  const { runs, sessions, settings } = deps;
  const { lifecycle } = runs;

  // Usage is the hub's hot path, which pays for this only where a config asks for it.
  const isAskedFor = settings.derive(() =>
    runs.policies().some(({ handover }) => handover.atContextPercent !== null),
  );

  return {
    projections: [
      onEvent(sessionCompacted, (event) => {
        const run = lifecycle.runOf(event);
        if (run) lifecycle.change(run.id, { signal: 'compacted' });
      }),
      onEvent(sessionIdle, (event) => {
        const run = lifecycle.runOf(event);
        if (run?.handover === null) logFinishedTask(run, deps);
      }),
      onEvent(sessionUsage, (event) => {
        const run = isAskedFor() ? lifecycle.runOf(event) : undefined;
        if (!run?.sessionId || run.handover !== null) return;

        const limit = runs.policyOf(run.project).handover.atContextPercent;
        const isFull = limit !== null && sessions.viewOf(run.sessionId).contextPercent >= limit;
        if (isFull) lifecycle.change(run.id, { signal: 'contextFull' });
      }),
    ],
  };
}

export function logFinishedTask(run: StoredRun, { runs, sessions }: RunServices): void {
  const report = run.sessionId === null ? undefined : sessions.viewOf(run.sessionId).turn?.report;
  if (report?.status !== 'task_done') return;

  // The line stands until the next session, and the task may be reported with it again.
  const task = sessions.get(run.sessionId ?? '')?.currentTask ?? null;
  runs.lifecycle.record(
    run,
    taskCompleted,
    { task, summary: report.summary },
    `${run.sessionId}/task/${task}`,
  );
}
