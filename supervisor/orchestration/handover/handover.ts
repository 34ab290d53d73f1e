import { pollFor } from '../../../platform/waiting.js';
import { restartCommand } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { runHandover } from '../../../protocol/events/index.js';
import type { HandoverCause } from '../../../protocol/temporal/index.js';
import { type Capability, prepareThenHandle } from '../../core/index.js';
import type { OrchestrationServices } from '../group.js';
import type { Prompts } from '../sessions/prompts.js';
import { handoverActivities } from './activities.js';
import { chooseEngine } from './engine.js';
import { logFinishedTask, watchHandoverTriggers } from './triggers.js';

const FIRST_SESSION_WAIT_MS = 5000;

/** A pending handover is part of its run's row, so it outlives even the loss of its workflow. */
export function createHandover(deps: OrchestrationServices, prompts: Prompts): Capability {
  const { store, runs, nodes, moves } = deps;
  const { table, lifecycle, lookup, placement, port } = runs;

  function begin(runId: string, cause: HandoverCause): void {
    store.transaction(() => {
      const run = table.get(runId);
      if (run.handover !== null) return;
      // A new session's turn can end before the run points at that session.
      logFinishedTask(run, deps);
      lifecycle.record(run, runHandover, { cause });
      lifecycle.change(runId, { set: { handover: cause, askedForNotes: false, backoff: null } });
    });
  }

  /** A run is `working` a moment before it points at its first session. */
  function awaitFirstSession(runId: string): Promise<unknown> {
    const isSettled = (): boolean => {
      const { state, reason, sessionId } = table.get(runId);
      return state !== 'working' || reason !== null || sessionId !== null;
    };
    return pollFor(isSettled, { timeoutMs: FIRST_SESSION_WAIT_MS });
  }

  const restart = prepareThenHandle(
    restartCommand,
    async ({ target, node: nodeName, force = false, ...asked }, actor) => {
      const { id } = lookup.liveRun(target, actor);
      await awaitFirstSession(id);
      const run = lookup.liveRun(id, actor);
      const node = nodeName === undefined ? undefined : placement.place(run.project, nodeName);
      const isMove = node !== undefined && node.id !== run.nodeId;
      if (isMove && node.status === 'offline')
        throw new HalError('node_offline', `Node ${node.name} is offline.`, 'Choose another node.');
      const changes = isMove || asked.harness !== undefined || asked.model !== undefined;
      if (!changes && run.sessionId === null)
        throw new HalError(
          'no_session',
          `Run ${run.id} has no session to replace yet.`,
          run.state === 'working' ? 'It is starting one. Try again in a moment.' : undefined,
        );
      const home = node ?? nodes.get(run.nodeId);
      const engine = home && changes ? await chooseEngine(deps, run, home, asked) : {};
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
    ...watchHandoverTriggers(deps),
    commands: [restart],
    activities: {
      ...handoverActivities(deps, prompts),
      beginHandover: async (fence, cause) => (port.isCurrent(fence) ? begin(fence.runId, cause) : undefined),
    },
  };
}
