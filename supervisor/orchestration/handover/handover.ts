import { handoverActivities, type HandoverRecords, type LiveRun } from '../../../activities/index.js';
import { pollFor } from '../../../platform/waiting.js';
import { restartCommand } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { runHandover, runSnapshot } from '../../../protocol/events/index.js';
import type { HandoverCause } from '../../../protocol/temporal/index.js';
import { type Capability, type EventLog, handleAfter, type Settings, type Store } from '../../core/index.js';
import type { Fleet, Sessions } from '../../nodes/index.js';
import type { Runs } from '../../runs/index.js';
import type { Moves } from '../checkouts/moves.js';
import { chooseEngine } from './engine.js';
import { logFinishedTask, watchHandoverTriggers } from './triggers.js';

const FIRST_SESSION_WAIT_MS = 5000;

export interface HandoverDeps {
  store: Store;
  events: EventLog;
  runs: Runs;
  fleet: Fleet;
  sessions: Sessions;
  moves: Moves;
  settings: Settings;
  prompts: { handover(run: LiveRun): string };
}

/** A pending handover is part of its run's row, so it outlives even the loss of its workflow. */
export function createHandover({
  store,
  events,
  runs,
  fleet,
  sessions,
  moves,
  prompts,
  settings,
}: HandoverDeps): Capability {
  const { table, lifecycle, lookup, placement, port } = runs;

  function begin(runId: string, cause: HandoverCause): void {
    store.transaction(() => {
      const run = table.get(runId);
      if (run.handover !== null) return;
      // A new session's turn can end before the run points at that session.
      logFinishedTask(run, { events, runs, sessions });
      events.record(runHandover, lifecycle.subjectOf(run), { cause });
      lifecycle.change(runId, { set: { handover: cause, askedForNotes: false, backoff: null } });
    });
  }

  const records: HandoverRecords = {
    current: (fence) => port.current(fence),
    beginHandover: (fence, cause) => (port.isCurrent(fence) ? begin(fence.runId, cause) : undefined),
    callOffHandover: (runId) => lifecycle.change(runId, { set: { handover: null } }),
    recordNotesAsked: (runId) => lifecycle.change(runId, { set: { askedForNotes: true } }),
    wasAskedForNotes: (runId) => table.get(runId).askedForNotes,
    recordSnapshot(runId, ref) {
      events.record(
        runSnapshot,
        { ...lifecycle.subjectOf(table.get(runId)), key: ref },
        { ref, dirty: false },
      );
    },
  };

  /** A run is `working` a moment before it points at its first session. */
  function awaitFirstSession(runId: string): Promise<unknown> {
    const isSettled = (): boolean => {
      const { state, reason, sessionId } = table.get(runId);
      return state !== 'working' || reason !== null || sessionId !== null;
    };
    return pollFor(isSettled, { timeoutMs: FIRST_SESSION_WAIT_MS });
  }

  const restart = handleAfter(
    restartCommand,
    async ({ target, node: nodeName, force = false, ...asked }, actor) => {
      const { id } = lookup.liveRun(target, actor);
      await awaitFirstSession(id);
      const run = lookup.liveRun(id, actor);
      const node = nodeName === undefined ? undefined : placement.place(run.project, nodeName);
      const isMove = node !== undefined && node.id !== run.nodeId;
      if (isMove && node.status === 'offline')
        throw new HalError('node_offline', `Node ${node.name} is offline.`, 'Choose another node.');
      if (!isMove && run.sessionId === null)
        throw new HalError(
          'no_session',
          `Run ${run.id} has no session to replace yet.`,
          run.state === 'working' ? 'It is starting one. Try again in a moment.' : undefined,
        );
      const home = node ?? fleet.nodes.get(run.nodeId);
      const changes = isMove || asked.harness !== undefined || asked.model !== undefined;
      const engine =
        home && changes ? await chooseEngine({ runs, questions: fleet.questions }, run, home, asked) : {};
      const orderMove = isMove ? await moves.prepare(run, force) : undefined;

      return () => {
        // It may have ended meanwhile.
        lookup.liveRun(id, actor);
        lifecycle.change(id, { set: engine });
        // A plain restart also calls off a move that has not got its files away.
        if (node && orderMove) orderMove(node);
        else lifecycle.change(id, { set: { moveTo: null } });
        if (table.get(id).sessionId !== null) begin(id, 'requested');
        lifecycle.steer(id, 'restart', actor.name);
        return lookup.recordOf(id);
      };
    },
  );

  return {
    ...watchHandoverTriggers({ events, runs, sessions, settings }),
    commands: [restart],
    activities: handoverActivities({ runs: records, requests: runs.requests, prompts }),
  };
}
