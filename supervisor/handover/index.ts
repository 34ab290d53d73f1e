import { handoverActivities, type HandoverRecords, type LiveRun } from '../../activities/index.js';
import { restartCommand } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import { runHandover, runSnapshot } from '../../protocol/events/index.js';
import type { HandoverCause } from '../../protocol/workflows.js';
import type { Capability } from '../capability.js';
import { handle } from '../commands/index.js';
import type { EventLog } from '../events/index.js';
import type { Runs } from '../runs/index.js';
import type { Sessions } from '../sessions/index.js';
import type { Store } from '../store/index.js';
import { logFinishedTask, wireTriggers } from './triggers.js';

export interface HandoverNeeds {
  store: Store;
  events: EventLog;
  runs: Runs;
  sessions: Sessions;
  prompts: { handover(run: LiveRun): string };
}

/** A pending handover is part of its run's row, so it outlives even the loss of its workflow. */
export function createHandover({ store, events, runs, sessions, prompts }: HandoverNeeds): Capability {
  const { table, lifecycle, directory, port } = runs;

  function begin(runId: string, cause: HandoverCause): void {
    store.transaction(() => {
      const run = table.get(runId);
      if (run.handover !== null) return;
      // A new session's turn can end before the run points at that session.
      logFinishedTask(run, { events, runs, sessions });
      events.record(runHandover, lifecycle.subjectOf(run), { cause });
      lifecycle.change(runId, { set: { handover: cause, asked_for_notes: 0, backoff: null } });
    });
  }

  const records: HandoverRecords = {
    current: (basis) => port.current(basis),
    beginHandover: (basis, cause) => (port.stands(basis) ? begin(basis.runId, cause) : undefined),
    callOffHandover: (runId) => lifecycle.change(runId, { set: { handover: null } }),
    recordNotesAsked: (runId) => lifecycle.change(runId, { set: { asked_for_notes: 1 } }),
    wasAskedForNotes: (runId) => table.get(runId).asked_for_notes === 1,
    recordSnapshot(runId, ref) {
      events.record(
        runSnapshot,
        { ...lifecycle.subjectOf(table.get(runId)), key: ref },
        { ref, dirty: false },
      );
    },
  };

  const restart = handle(restartCommand, ({ target }, actor) => {
    const { id, session_id } = directory.liveRun(target, actor);
    if (session_id === null) throw new HalError('no_session', `Run ${id} has no session to replace yet.`);
    begin(id, 'requested');
    lifecycle.touch(id, `${actor.name} asked for a new session`);
    return directory.recordOf(id);
  });

  wireTriggers({ events, runs, sessions });
  return {
    commands: [restart],
    activities: handoverActivities({ runs: records, requests: runs.requests, prompts }),
  };
}
