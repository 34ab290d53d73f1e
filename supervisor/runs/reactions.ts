import {
  checkoutChanged,
  eventsMissing,
  runCautioned,
  sessionBusy,
  sessionIdle,
} from '../../protocol/events/index.js';
import { endRun } from '../../protocol/requests/index.js';
import { type Capability, type NewEvent, on, onEvent, projectionCaughtUp } from '../core/index.js';
import { jobEnded, nodeUpdated, type PostedRequests, wakeMessage } from '../nodes/index.js';
import { runEnded, runPlaced } from './hooks.js';
import { type Change, type Lifecycle, PERSON_HOLD } from './lifecycle.js';
import type { RunMessages } from './messages.js';
import { cautionsOf } from './row.js';
import { NODE_HOLD, nodeHold } from './scheduling/placement.js';
import type { RunTable } from './table.js';

const CHECKOUT_HOLD = 'checkout';
const NODE_CAUTIONS = 'node';
const MOST_NODE_CAUTIONS = 10;

/** How runs follow their sessions, jobs and nodes, and how a node hears that a run has ended. */
export function followSessionsAndNodes(deps: {
  table: RunTable;
  lifecycle: Lifecycle;
  messages: RunMessages;
  requests: PostedRequests;
}): Capability {
  const { table, lifecycle, messages, requests } = deps;

  function changeRunOf(event: NewEvent, change: Change): void {
    const run = lifecycle.runOf(event);
    if (run) lifecycle.change(run.id, change);
  }

  return {
    projections: [
      // A run stops waiting for a person who prompts it in the harness, and for one whose stalled turn ends after all.
      onEvent(sessionBusy, (event) =>
        changeRunOf(event, {
          set: { phase: 'working', backoff: null },
          holds: { [PERSON_HOLD]: null },
          news: 'a turn began',
        }),
      ),
      onEvent(sessionIdle, (event, { result }) => {
        // A first turn can end before the run points at its session.
        const run = result === undefined ? undefined : table.find(event.runId ?? '');
        if (run && run.node_id === event.node?.id) table.update(run.id, { result });
        changeRunOf(event, { set: { backoff: null }, holds: { [PERSON_HOLD]: null }, news: 'a turn ended' });
      }),
      onEvent(checkoutChanged, ({ runId, node }, { problem }) => {
        const run = table.find(runId ?? '');
        const hold =
          problem === null
            ? null
            : ({ state: 'waiting', reason: 'checkout_changed', detail: problem } as const);
        if (run && run.node_id === node?.id)
          lifecycle.keepHold(run.id, CHECKOUT_HOLD, hold, 'its checkout has changed');
      }),
      onEvent(runCautioned, ({ runId }, { caution }) => {
        const run = table.find(runId ?? '');
        if (run)
          table.setCautions(
            run.id,
            NODE_CAUTIONS,
            [...new Set([...cautionsOf(run, NODE_CAUTIONS), caution])].slice(-MOST_NODE_CAUTIONS),
          );
      }),
      onEvent(eventsMissing, ({ node }) => {
        for (const { id, state } of table.liveOnNode(node?.id ?? ''))
          if (state !== 'queued') lifecycle.change(id, { news: 'some events of its node are missing' });
      }),
    ],
    hookHandlers: [
      on(runPlaced, ({ id }) => table.setHold(id, CHECKOUT_HOLD, null)),
      on(jobEnded, (job) => {
        const run = job.wakesSession ? table.find(job.runId ?? '') : undefined;
        if (run?.ended_at === null) messages.wake(run.id, 'job_finished', wakeMessage(job));
      }),
      on(nodeUpdated, (node) => {
        for (const run of table.liveOnNode(node.id)) {
          const [hold, news] = [nodeHold(node, run), `node ${node.name} is ${node.status}`];
          // Also when a node only reconnects: a step that its absence failed waits for this signal.
          if (run.state === 'queued') lifecycle.keepHold(run.id, NODE_HOLD, hold, news);
          else lifecycle.change(run.id, { holds: { [NODE_HOLD]: hold }, news });
        }
      }),
      on(projectionCaughtUp, (_name, event) => changeRunOf(event, { news: 'an event was applied late' })),
      // Straight to the node, so that a kill works while Temporal is down.
      on(runEnded, (run) => {
        const { id: runId, node_id: nodeId, epoch, result_commit: commit, reason, detail } = run;
        const verdict = commit === null ? null : { verified: run.verified === 1, reason, detail };
        requests.post({ nodeId, runId }, endRun, 'end', { runId, epoch, commit, verdict });
      }),
    ],
  };
}
