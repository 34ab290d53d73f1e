import {
  checkoutChanged,
  eventsMissing,
  runCautioned,
  sessionBusy,
  sessionIdle,
} from '../../protocol/events/index.js';
import { CHECKING_GATES } from '../../protocol/records/gates.js';
import type { Node } from '../../protocol/records/index.js';
import { endRun } from '../../protocol/requests/index.js';
import { type Capability, type NewEvent, on, onEvent, projectionCaughtUp } from '../core/index.js';
import { type EndedJob, jobEnded, type NodeServices, nodeUpdated, wakeMessage } from '../nodes/index.js';
import { PERSON_HOLD } from './holds.js';
import { describeForRepair, runEnded, runPlaced } from './hooks.js';
import type { Change } from './lifecycle.js';
import { NODE_HOLD, nodeHold } from './node-hold.js';
import type { StoredRun } from './run.js';
import type { Runs } from './runs.js';

const CHECKOUT_HOLD = 'checkout';
const NODE_CAUTIONS = 'node';
const MOST_NODE_CAUTIONS = 10;

/** How runs follow their sessions, jobs and nodes, and how a node hears that a run has ended. */
export function followSessionsAndNodes({ runs, posted, hooks }: NodeServices & { runs: Runs }): Capability {
  const { table, holds, details, lifecycle, messages } = runs;

  function changeRunOf(event: NewEvent, change: Change): void {
    const run = lifecycle.runOf(event);
    if (run) lifecycle.change(run.id, change);
  }

  /** Also when a node only reconnects: a step that its absence has failed waits for this signal. */
  function followNode(node: Node): void {
    for (const run of table.liveOnNode(node.id)) {
      const hold = nodeHold(node, run);
      const isAtRest = run.state === 'queued' && run.reason !== CHECKING_GATES && run.reason !== 'gate';
      if (isAtRest) lifecycle.keepHold(run.id, NODE_HOLD, hold);
      else lifecycle.change(run.id, { holds: { [NODE_HOLD]: hold }, signal: 'nodeChanged' });
    }
  }

  function followJob(job: EndedJob): void {
    const [run] = table.live({ id: job.runId ?? '' });
    if (run && job.wakesSession) messages.wake(run.id, 'job_finished', wakeMessage(job));
    else if (run) lifecycle.change(run.id, { signal: 'jobEnded' });
  }

  /** Straight to the node, so that a kill works while Temporal is down. */
  function endOnNode(run: StoredRun): void {
    const { id: runId, nodeId, epoch, resultCommit: commit, verified, reason, detail } = run;
    const [known] = hooks.call(describeForRepair, run);
    const verdict = commit === null ? null : { verified, reason, detail };
    posted.post({ nodeId, runId }, endRun, 'end', { runId, epoch, commit, verdict, known });
  }

  return {
    projections: [
      // A run stops waiting for a person who prompts it in the harness, and for one whose stalled turn ends after all.
      onEvent(sessionBusy, (event) =>
        changeRunOf(event, {
          set: { phase: 'working', backoff: null },
          holds: { [PERSON_HOLD]: null },
          signal: 'turnBegan',
        }),
      ),
      onEvent(sessionIdle, (event, { result }) => {
        // A first turn can end before the run points at its session.
        const [run] =
          result === undefined ? [] : table.live({ id: event.runId ?? '', nodeId: event.node?.id });
        if (run) lifecycle.change(run.id, { set: { result } });
        changeRunOf(event, { set: { backoff: null }, holds: { [PERSON_HOLD]: null }, signal: 'turnEnded' });
      }),
      onEvent(checkoutChanged, ({ runId, node }, { problem }) => {
        const hold =
          problem === null
            ? null
            : ({ state: 'waiting', reason: 'checkout_changed', detail: problem } as const);
        for (const { id } of table.live({ id: runId ?? '', nodeId: node?.id }))
          lifecycle.keepHold(id, CHECKOUT_HOLD, hold);
      }),
      onEvent(runCautioned, ({ runId }, { caution }) => {
        if (!runId || !table.find(runId)) return;
        const cautions = new Set([...details.cautionsOf(runId, NODE_CAUTIONS), caution]);
        details.setCautions(runId, NODE_CAUTIONS, [...cautions].slice(-MOST_NODE_CAUTIONS));
      }),
      onEvent(eventsMissing, ({ node }) => {
        for (const { id, state } of table.liveOnNode(node?.id ?? ''))
          if (state !== 'queued') lifecycle.change(id, { signal: 'eventsMissed' });
      }),
    ],
    hookHandlers: [
      on(projectionCaughtUp, (_name, event) => changeRunOf(event, { signal: 'eventsMissed' })),
      on(nodeUpdated, followNode),
      on(jobEnded, followJob),
      on(runPlaced, ({ id }) => holds.set(id, CHECKOUT_HOLD, null)),
      on(runEnded, endOnNode),
    ],
  };
}
