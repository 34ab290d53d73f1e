import { explainError } from '../../platform/file-errors.js';
import { toUsd } from '../../protocol/money.js';
import { type ResyncedRun, resyncNode, snapshotRef } from '../../protocol/requests/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import { takeSnapshot } from '../repository/snapshots/index.js';
import { exportWork } from '../repository/worktrees/index.js';
import type { SessionRecord } from '../sessions/index.js';
import type { RunHandlerDeps } from './deps.js';
import type { RunPlace, RunRecord } from './open-runs.js';

/** File times are coarse, and events reach the supervisor a little after they happen. */
const MARGIN_MS = 60 * 60_000;

/** Brings a restored supervisor up to date. Its runs go on in new sessions, so no old request's key matters again. */
export function replayHandler({ runs, sessions, jobs }: RunHandlerDeps): RequestHandler {
  async function stopAndDescribe(
    { id: runId, place, commit = null, verdict = null }: RunRecord,
    label: string,
    recent: SessionRecord[],
  ): Promise<ResyncedRun> {
    await sessions.stopAllOf(runId);
    const [latest] = recent
      .filter((record) => record.runId === runId)
      .toSorted((a, b) => b.number - a.number);
    const hasEnded = runs.hasEnded(runId);
    const problem = place && !hasEnded ? await saveWork(place, snapshotRef(runId, label), latest?.id) : null;

    return {
      runId,
      state: hasEnded ? 'ended' : place ? 'open' : 'left',
      project: place?.project ?? latest?.project ?? null,
      placement: place?.placement ?? null,
      commit,
      verdict,
      session: latest ? { id: latest.id, number: latest.number } : null,
      problem,
    };
  }

  /** Returns the error's explanation, or null. */
  async function saveWork(
    place: RunPlace,
    ref: string,
    sessionId: string | undefined,
  ): Promise<string | null> {
    try {
      if (sessionId !== undefined) await sessions.completeNotes(sessionId, false);
      await takeSnapshot(place, ref);
      await exportWork(place.directory).catch(() => {});
      return null;
    } catch (thrown) {
      const error = explainError(thrown);
      if (error.retryable) throw error;
      return error.explanation;
    }
  }

  return serve(resyncNode, async ({ lostMs, spare, label }) => {
    const since = Date.now() - lostMs - MARGIN_MS;
    const earlier = runs.recordsSince(since).filter(({ id }) => !spare.includes(id));
    const recent = sessions.recordsSince(since);

    const costs: (number | undefined)[] = [];
    for (const record of recent) costs.push(await sessions.replayEvents(record));
    jobs.replayEvents(since);

    const described: ResyncedRun[] = [];
    for (const run of earlier) described.push(await stopAndDescribe(run, label, recent));

    const read = costs.filter((cost) => cost !== undefined);
    const costUsd = toUsd(read.reduce((sum, cost) => sum + cost, 0));
    return { runs: described, sessions: read.length, unreadSessions: costs.length - read.length, costUsd };
  });
}
