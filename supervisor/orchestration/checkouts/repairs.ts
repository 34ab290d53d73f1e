import { runHandover, sessionLost } from '../../../protocol/events/index.js';
import { type KnownRun, type KnownSession, repairRun } from '../../../protocol/requests/index.js';
import { isReadOnly } from '../../../protocol/roles/role.js';
import type { Hello } from '../../../protocol/wire.js';
import { type Capability, on, onEvent } from '../../core/index.js';
import { nodeAccepted, postedRequestRefused } from '../../nodes/index.js';
import {
  describeForRepair,
  PERSON_HOLD,
  recordMissed,
  RESTORE_HOLD,
  returnsTo,
  type RunServices,
  type StoredRun,
} from '../../runs/index.js';
import { settingsOnNode } from './run-settings.js';

/** Keeps a run going whose node has lost its record, or that of its session or of a job. */
export function repairLostRecords({ store, runs, nodes, sessions, jobs, posted }: RunServices): Capability {
  const { table, holds, lifecycle } = runs;

  /** A guest works where its caller does. */
  function directoryOf({ workspace, worktree, parentId, nodeId, project }: StoredRun): string | undefined {
    const caller = workspace === 'guest' ? table.find(parentId ?? '') : undefined;
    return caller?.nodeId === nodeId ? directoryOf(caller) : (worktree ?? nodes.directoryOf(nodeId, project));
  }

  /** One that the run does not point at yet is its next. */
  function describeSession(run: StoredRun, id: string): KnownSession {
    const children = sessions.ofRun(run.id).filter(({ parentId, status }) => parentId && status !== 'ended');
    return {
      id,
      number: run.sessionNumber + (id === run.sessionId ? 0 : 1),
      harness: run.harness,
      role: run.roleDefinition,
      descendants: children.map((child) => child.id),
      adoptedAt: id === run.adoptedSessionId ? Date.parse(run.createdAt) : null,
    };
  }

  function describe(run: StoredRun, sessionId: string | null): KnownRun | undefined {
    const { placement, branch, contextFolder: notesFolder } = run;
    const directory = directoryOf(run);
    if (directory === undefined) return undefined;

    const [isGuest, readOnly] = [run.workspace === 'guest', isReadOnly(run.roleDefinition)];
    const place = {
      ...settingsOnNode(runs, run),
      directory,
      notesFolder,
      placement,
      branch,
      isGuest,
      readOnly,
    };
    const session = sessionId === null ? null : describeSession(run, sessionId);
    return { place, session, jobIds: jobs.runningOf(run.id) };
  }

  function repair(run: StoredRun, sessionId: string | null): void {
    const { id: runId, nodeId, epoch, project } = run;
    const known = describe(run, sessionId);
    if (!known)
      return giveUp(
        runId,
        `It no longer has the project ${project}. Add that again, or \`halctl kill\` the run.`,
      );
    store.transaction(() => posted.post({ nodeId, runId }, repairRun, 'repair', { runId, epoch, ...known }));
  }

  /** Without this, the step that has met `record_missing` would be retried in silence. */
  function giveUp(runId: string, why: string): void {
    const detail = `The node has lost a record of this run, and cannot make it again. ${why}`;
    const reason = 'step_failed';
    // Its parent would wait, and never hear why.
    if (returnsTo(table.get(runId)))
      lifecycle.change(runId, { end: { state: 'failed', reason, detail }, signal: 'ended' });
    else lifecycle.keepHold(runId, PERSON_HOLD, { state: 'waiting', reason, detail });
  }

  /** Any other may not be on its node. */
  function isSettledOnNode({ id, sessionId, arriving }: StoredRun): boolean {
    return sessionId !== null && !arriving && !holds.find(id, RESTORE_HOLD);
  }

  function openSessionOf({ sessionId, arriving }: StoredRun): string | null {
    return sessionId === null || arriving || sessions.viewOf(sessionId).ended ? null : sessionId;
  }

  /** A run that only waits sends no request that could fail. What has merely ended meanwhile, the node leaves alone. */
  function checkNode({ nodeId, open }: Hello): void {
    if (!open) return;
    const held = new Set(open);
    for (const run of table.liveOnNode(nodeId).filter(isSettledOnNode)) {
      const sessionId = openSessionOf(run);
      const expected = [run.id, ...(sessionId === null ? [] : [sessionId]), ...jobs.runningOf(run.id)];
      if (!expected.every((id) => held.has(id))) repair(run, sessionId);
    }
  }

  return {
    hookHandlers: [
      on(nodeAccepted, checkNode),
      on(recordMissed, (run, sessionId) => repair(run, sessionId ?? openSessionOf(run))),
      on(describeForRepair, (run) => (isSettledOnNode(run) ? describe(run, openSessionOf(run)) : undefined)),
      on(postedRequestRefused, ({ name, args }, error) => {
        if (name !== repairRun.name) return;
        const { runId, epoch } = repairRun.args.parse(args);
        if (table.find(runId)?.epoch === epoch) giveUp(runId, error.explanation);
      }),
    ],
    projections: [
      onEvent(sessionLost, ({ runId, sessionId, node }, { number }) => {
        const [run] = table.live({ id: runId ?? '', nodeId: node?.id });
        if (!run || !sessionId || number < run.sessionNumber) return;
        const session = { sessionId, sessionNumber: number, workedOn: run.nodeId, arriving: false };
        lifecycle.record(
          { ...run, sessionId },
          runHandover,
          { cause: 'requested' },
          `${run.id}/lost/${number}`,
        );
        // The new epoch ends a step that is still trying to reach the session.
        lifecycle.change(run.id, {
          set: {
            ...session,
            epoch: run.epoch + 1,
            handover: 'requested',
            askedForNotes: false,
            backoff: null,
          },
          signal: 'sessionLost',
        });
      }),
    ],
  };
}
