import type { Logger } from '../../platform/log.js';
import { withTimeLimit } from '../../platform/waiting.js';
import { runMeasured } from '../../protocol/events/index.js';
import { snapshotRef } from '../../protocol/requests/index.js';
import type { EventSink } from '../link/index.js';
import { emptyTree, hasCommit, type Workspace } from '../repository/git/index.js';
import type { OwnershipTracker } from '../repository/ownership/index.js';
import { baseOf } from '../repository/snapshots/index.js';
import { exportWork } from '../repository/worktrees/index.js';
import { summarizeWork } from './work-summary.js';

/** Short, as the next run is waiting for the directory. */
const TIME_LIMIT_MS = 30_000;

interface EndedRun extends Workspace {
  runId: string;
  project: string;
  verify: string | null;
  /** The result, if the run is done. */
  commit: string | null;
}

/** Snapshots a run's files when it ends, so that its diff survives later work, and emits `runMeasured`. */
export class RunEndRecorder {
  private readonly inFlight = new Map<string, Promise<void>>();

  constructor(
    private readonly ownership: OwnershipTracker,
    private readonly sink: EventSink,
    private readonly log: Logger,
  ) {}

  /** Never fails: a kill must not depend on git. */
  async record(ending: EndedRun): Promise<void> {
    const { runId } = ending;
    // The supervisor and the next run may both end this one. A second snapshot could catch new work.
    const work = this.inFlight.get(runId) ?? this.measure(ending).finally(() => this.inFlight.delete(runId));
    this.inFlight.set(runId, work);
    try {
      await withTimeLimit(work, TIME_LIMIT_MS, () => new Error('git took too long.'));
    } catch (err) {
      this.log.warn({ err, runId }, 'How a run left the files could not be recorded.');
    }
  }

  private async measure({ verify, commit, ...run }: EndedRun): Promise<void> {
    const { directory, runId, project } = run;
    if (!(await hasCommit(directory, snapshotRef(runId, 'start')))) return;

    const { overrides, mixed } = await this.ownership.end(run);
    // Keep these files whole: the snapshot may be the only copy of the run's edits to them.
    for (const path of mixed) overrides.delete(path);
    const to = commit ?? snapshotRef(runId, 'end');
    if (commit === null && !(await hasCommit(directory, to)))
      await this.ownership.snapshot(run, 'end', overrides);
    await exportWork(directory).catch((err: unknown) =>
      this.log.warn({ err, runId }, "A run's branch could not be brought up to date."),
    );

    const from = (await baseOf(directory, runId)) ?? (await emptyTree(directory));
    this.sink.emit(
      runMeasured,
      { project, runId, key: `measured/${runId}` },
      await summarizeWork({ ...run, from, to }, verify),
    );
  }
}
