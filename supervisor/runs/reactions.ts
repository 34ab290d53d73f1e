import {
  checkoutChanged,
  eventsMissing,
  runCautioned,
  sessionBusy,
  sessionIdle,
} from '../../protocol/events/index.js';
import { endRun } from '../../protocol/requests.js';
import type { EventLog, NewEvent } from '../core/index.js';
import type { Fleet, Jobs, PostedRequests } from '../nodes/index.js';
import { type Change, type Lifecycle, PERSON_HOLD } from './lifecycle.js';
import type { RunMessages } from './messages.js';
import { cautionsOf } from './row.js';
import { NODE_HOLD, nodeHold } from './scheduling/placement.js';
import type { RunTable } from './table.js';

const CHECKOUT_HOLD = 'checkout';
const NODE_CAUTIONS = 'node';
const MOST_NODE_CAUTIONS = 10;

/** How runs follow their sessions, jobs and nodes, and how a node hears that a run has ended. */
export function wireReactions(needs: {
  table: RunTable;
  lifecycle: Lifecycle;
  events: EventLog;
  fleet: Fleet;
  jobs: Jobs;
  messages: RunMessages;
  requests: PostedRequests;
}): void {
  const { table, lifecycle, events, fleet, jobs, messages, requests } = needs;

  function changeRunOf(event: NewEvent, change: Change): void {
    const run = lifecycle.runOf(event);
    if (run) lifecycle.change(run.id, change);
  }

  // A run stops waiting for a person who prompts it in the harness, and for one whose stalled turn ends after all.
  events.on(sessionBusy, (event) =>
    changeRunOf(event, {
      set: { phase: 'working', backoff: null },
      holds: { [PERSON_HOLD]: null },
      news: 'a turn began',
    }),
  );
  events.on(sessionIdle, (event, { result }) => {
    // A first turn can end before the run points at its session.
    const run = result === undefined ? undefined : table.find(event.runId ?? '');
    if (run && run.node_id === event.node?.id) table.update(run.id, { result });
    changeRunOf(event, { set: { backoff: null }, holds: { [PERSON_HOLD]: null }, news: 'a turn ended' });
  });

  events.on(checkoutChanged, ({ runId, node }, { problem }) => {
    const run = table.find(runId ?? '');
    const hold =
      problem === null ? null : ({ state: 'waiting', reason: 'checkout_changed', detail: problem } as const);
    if (run && run.node_id === node?.id)
      lifecycle.keepHold(run.id, CHECKOUT_HOLD, hold, 'its checkout has changed');
  });
  lifecycle.changes.on('placed', ({ id }) => table.setHold(id, CHECKOUT_HOLD, null));

  events.on(runCautioned, ({ runId }, { caution }) => {
    const run = table.find(runId ?? '');
    if (run)
      table.setCautions(
        run.id,
        NODE_CAUTIONS,
        [...new Set([...cautionsOf(run, NODE_CAUTIONS), caution])].slice(-MOST_NODE_CAUTIONS),
      );
  });

  jobs.changes.on('wake', (runId, text) => {
    if (table.find(runId)?.ended_at === null) messages.wake(runId, 'job_finished', text);
  });

  fleet.changes.on('node', (node) => {
    for (const run of table.liveOnNode(node.id)) {
      const [hold, news] = [nodeHold(node, run), `node ${node.name} is ${node.status}`];
      // Also when a node only reconnects: a step that its absence failed waits for this signal.
      if (run.state === 'queued') lifecycle.keepHold(run.id, NODE_HOLD, hold, news);
      else lifecycle.change(run.id, { holds: { [NODE_HOLD]: hold }, news });
    }
  });

  events.on(eventsMissing, ({ node }) => {
    for (const { id, state } of table.liveOnNode(node?.id ?? ''))
      if (state !== 'queued') lifecycle.change(id, { news: 'some events of its node are missing' });
  });
  events.projections.changes.on('caughtUp', (_name, event) =>
    changeRunOf(event, { news: 'an event was applied late' }),
  );

  // Straight to the node, so that a kill works while Temporal is down.
  lifecycle.changes.on('ended', (run) => {
    const { id: runId, node_id: nodeId, epoch, result_commit: commit, reason, detail } = run;
    const verdict = commit === null ? null : { verified: run.verified === 1, reason, detail };
    requests.post({ nodeId, runId }, endRun, 'end', { runId, epoch, commit, verdict });
  });
}
