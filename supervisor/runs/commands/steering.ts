import { injectCommand, killCommand, resumeCommand } from '../../../protocol/commands/index.js';
import { endRun, requestKey } from '../../../protocol/requests/index.js';
import { DELEGATING } from '../../../protocol/temporal/index.js';
import { type CommandHandler, handle, prepareThenHandle } from '../../core/index.js';
import type { NodeServices } from '../../nodes/index.js';
import type { StoredRun } from '../run.js';
import type { Runs } from '../runs.js';
import { refuseIfLongIdle } from './long-idle.js';

export function steeringHandlers(deps: NodeServices & { runs: Runs }): CommandHandler[] {
  const { sessions, hub } = deps;
  const { table, holds, lookup, lifecycle, messages } = deps.runs;

  async function endOnNode({ id, nodeId, epoch }: StoredRun): Promise<void> {
    await hub.request(nodeId, endRun, requestKey(id, 'end'), { runId: id, epoch: epoch + 1 });
  }

  /** A run that is busy, being checked, waiting for a delegate or about to be prompted needs no nudge. Nor does one that only failed a step. */
  function needsNudge(run: StoredRun): boolean {
    if (run.sessionId === null || sessions.viewOf(run.sessionId).turn === null) return false;
    const isBeingChecked = run.phase === 'verifying' && run.state !== 'waiting';
    if (run.handover !== null || isBeingChecked || run.reason === 'snapshot_failed') return false;
    if (holds.find(run.id, DELEGATING)) return false;
    return messages.nextUndelivered(run.id) === null;
  }

  return [
    prepareThenHandle(resumeCommand, async ({ target, confirm, force }, actor) => {
      if (!confirm) await refuseIfLongIdle(lookup.liveRun(target, actor), deps);
      return () => {
        const run = lookup.liveRun(target, actor);
        if (needsNudge(run)) messages.add(run.id, null, actor.name);
        lifecycle.steer(run.id, 'resume', actor.name, { force });
        return lookup.recordOf(run.id);
      };
    }),

    handle(injectCommand, ({ target, message }, actor) => {
      const run = lookup.liveRun(target, actor);
      messages.add(run.id, message, actor.name);
      lifecycle.steer(run.id, 'inject', actor.name);
      return lookup.recordOf(run.id);
    }),

    handle(
      killCommand,
      ({ target }, actor) => {
        const { id } = lookup.liveRun(target, actor);
        lifecycle.change(id, {
          end: { state: 'killed', detail: `Killed by ${actor.name}.` },
          signal: 'kill',
          by: actor.name,
        });
        return lookup.recordOf(id);
      },
      {
        async unrecorded({ target }, actor) {
          const run = lookup.liveRun(target, actor);
          await Promise.all([endOnNode(run), Promise.allSettled(table.liveBelow(run.id).map(endOnNode))]);
        },
      },
    ),
  ];
}
