import { injectCommand, killCommand, resumeCommand } from '../../../protocol/commands/index.js';
import type { Run } from '../../../protocol/records/index.js';
import { endRun, requestKey } from '../../../protocol/requests/index.js';
import { DELEGATING } from '../../../protocol/workflows/index.js';
import { type CommandHandler, handle, handleAfter } from '../../core/index.js';
import type { Hub, NodeQuestions, Sessions } from '../../nodes/index.js';
import type { Lifecycle } from '../lifecycle.js';
import type { RunLookup } from '../lookup.js';
import type { RunMessages } from '../messages.js';
import type { RunRow } from '../row.js';
import type { RunTable } from '../table.js';
import { refuseIfLongIdle } from './long-idle.js';

export function steeringHandlers(deps: {
  table: RunTable;
  lookup: RunLookup;
  lifecycle: Lifecycle;
  messages: RunMessages;
  sessions: Sessions;
  hub: Hub;
  questions: NodeQuestions;
}): CommandHandler[] {
  const { table, lookup, lifecycle, messages, sessions, hub } = deps;

  function touch(run: RunRow, news: string): Run {
    lifecycle.touch(run.id, news);
    return lookup.recordOf(run.id);
  }

  async function endOnNode({ id, node_id, epoch }: RunRow): Promise<void> {
    await hub.request(node_id, endRun, requestKey(id, 'end'), { runId: id, epoch: epoch + 1 });
  }

  /** A run that is busy, being checked, waiting for a delegate or about to be prompted needs no nudge. Nor does one that only failed a step. */
  function needsNudge(run: RunRow): boolean {
    if (run.session_id === null || sessions.viewOf(run.session_id).turn === null) return false;
    const isBeingChecked = run.phase === 'verifying' && run.state !== 'waiting';
    if (run.handover !== null || isBeingChecked || run.reason === 'snapshot_failed') return false;
    if (table.holdOf(run.id, DELEGATING)) return false;
    return messages.nextUndelivered(run.id) === null;
  }

  return [
    handleAfter(resumeCommand, async ({ target, confirm, force }, actor) => {
      if (!confirm) await refuseIfLongIdle(lookup.liveRun(target, actor), deps);
      return () => {
        const run = lookup.liveRun(target, actor);
        if (force) table.update(run.id, { gates_forced_by: actor.name });
        if (needsNudge(run)) messages.add(run.id, null, actor.name);
        return touch(run, `${actor.name} resumed the run`);
      };
    }),

    handle(injectCommand, ({ target, message }, actor) => {
      const run = lookup.liveRun(target, actor);
      messages.add(run.id, message, actor.name);
      return touch(run, `${actor.name} injected a message`);
    }),

    handle(
      killCommand,
      ({ target }, actor) => {
        const { id } = lookup.liveRun(target, actor);
        lifecycle.change(id, {
          end: { state: 'killed', detail: `Killed by ${actor.name}.` },
          news: 'the run was killed',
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
