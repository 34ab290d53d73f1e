import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { tryLock } from '../../platform/lock.js';
import { isInside } from '../../platform/paths.js';
import { HalError } from '../../protocol/errors.js';
import { type RunArgs, RunVerdict } from '../../protocol/requests/index.js';
import { Workspace } from '../repository/git/index.js';
import { RecordFolder } from '../storage/record-folder.js';

/** Where a run works on this node, with the settings that it began with. */
const RunPlace = Workspace.extend({
  project: z.string(),
  lockFolder: z.string(),
  /** Counts the nodes that the run has been on, from 1. */
  placement: z.number(),
  isWorktree: z.boolean(),
  /** The run works in a directory that is not its own, and takes no lock. */
  isGuest: z.boolean(),
  readOnly: z.boolean(),
  verify: z.string().nullable(),
  teardown: z.string().nullish(),
  goalId: z.string().nullish(),
  /** The branch that the project's own directory is to stay on, once the run has begun there. Null is a detached HEAD. */
  branch: z.string().nullish(),
  /** The ignored entries here and in the project's checkout before the run's first session. */
  ignored: z.array(z.string()).nullish(),
  /** The problem with the directory that was last reported to the supervisor. */
  problem: z.string().nullish(),
});
export type RunPlace = z.infer<typeof RunPlace>;

/** An ended run has no `place`, and keeps its record to refuse late requests. A done run has a `commit`. */
const RunRecord = z.object({
  id: z.string(),
  epoch: z.number(),
  place: RunPlace.nullable(),
  commit: z.string().nullish(),
  verdict: RunVerdict.nullish(),
});

/** In the checkout's git folder. */
export const LOCK_FOLDER = 'hal-lock';

/** Higher than any request's epoch. */
const ENDED_EPOCH = Number.MAX_SAFE_INTEGER;
export type RunRecord = z.infer<typeof RunRecord>;

export function isReadOnlyGuest({ isGuest, readOnly }: RunPlace): boolean {
  return isGuest && readOnly;
}

/** A guest keeps notes of its own, so that its one task neither reads nor replaces those of its host. */
export function notesFolderOf(runId: string, { contextFolder, isGuest }: RunPlace): string {
  return isGuest ? `${contextFolder}/runs/${runId}` : contextFolder;
}

/** Read-only guests conflict with nobody. A writing guest may share with its host, but not with another guest. */
function displaces(newcomer: RunPlace, earlier: RunPlace): boolean {
  return !isReadOnlyGuest(newcomer) && !isReadOnlyGuest(earlier) && (!newcomer.isGuest || earlier.isGuest);
}

/** The runs that this node works on: where, in which epoch, and with the lock on their directory. */
export class OpenRuns {
  private readonly records: RecordFolder<RunRecord>;
  /** The open runs, and closed ones that could not be written. */
  private readonly known = new Map<string, RunRecord>();
  private readonly locks = new Map<string, { release(): void }>();

  constructor(folder: string) {
    this.records = new RecordFolder(folder, RunRecord);
    for (const record of this.records.all().filter(({ place }) => place !== null)) {
      this.known.set(record.id, record);
      try {
        if (record.place) this.lock(record.id, record.place);
      } catch {
        // The run's next request tries again, and answers with the reason.
      }
    }
  }

  /**
   * The earlier runs in a directory, which the new run must end. The supervisor admits one run for each project, so
   * they are over even if `endRun` has not arrived. Throws for another project's run, as the supervisor cannot know
   * that two projects share a directory.
   */
  predecessorsOf(runId: string, own: RunPlace): string[] {
    const { project, directory } = own;
    const others = [...this.known.values()].filter(
      ({ id, place }) => id !== runId && place?.directory === directory && displaces(own, place),
    );
    const conflicting = others.find(
      ({ epoch, place }) => place?.project !== project && epoch !== ENDED_EPOCH,
    );
    if (conflicting) {
      const message = `Run ${conflicting.id} of the project ${conflicting.place?.project} is live in ${directory}.`;
      throw new HalError(
        'directory_locked',
        message,
        `End it with \`halctl kill ${conflicting.id}\`, then start again.`,
      );
    }
    return others.map(({ id }) => id);
  }

  placeOf(runId: string): RunPlace | null {
    return this.find(runId)?.place ?? null;
  }

  /** The runs that are here now. */
  list(): (RunPlace & { runId: string })[] {
    return [...this.known.values()].flatMap(({ id, place }) => (place ? { ...place, runId: id } : []));
  }

  updatePlace(runId: string, changes: Pick<RunPlace, 'branch' | 'problem' | 'ignored'>): void {
    const run = this.find(runId);
    if (run?.place) this.saveBestEffort({ ...run, place: { ...run.place, ...changes } });
  }

  /** The runs that are here, or have been since a time. */
  recordsSince(time: number): RunRecord[] {
    const open = [...this.known.values()].filter(({ place }) => place !== null);
    return [...open, ...this.records.changedSince(time).filter(({ id }) => !this.placeOf(id))];
  }

  isWorkingIn(directory: string): boolean {
    return [...this.known.values()].some(
      ({ place }) => place?.directory === directory && !isReadOnlyGuest(place),
    );
  }

  /** The project of the run that works at or above a path, which may lie in a worktree. */
  projectAt(path: string): string | undefined {
    return [...this.known.values()].find(({ place }) => place && isInside(place.directory, path))?.place
      ?.project;
  }

  hasEnded(runId: string): boolean {
    return this.find(runId)?.epoch === ENDED_EPOCH;
  }

  /** Whether a run that the supervisor has here in this epoch has no place. A pause may have left a record without one. */
  hasLost({ runId, epoch }: RunArgs): boolean {
    const known = this.find(runId);
    return !known?.place && (known?.epoch ?? 0) <= epoch;
  }

  prune(): void {
    this.records.prune(({ place }) => place === null);
  }

  begin({ runId, epoch }: RunArgs, place: RunPlace): void {
    if (this.hasLost({ runId, epoch })) this.save({ id: runId, epoch, place });
    this.admit({ runId, epoch });
  }

  raiseEpoch({ runId, epoch }: RunArgs): void {
    const known = this.find(runId);
    if (epoch > (known?.epoch ?? 0)) this.saveBestEffort({ place: null, ...known, id: runId, epoch });
  }

  /** Returns the run's place. Throws `superseded` if a brake has raised the epoch past the request's. */
  admit({ runId, epoch }: RunArgs): RunPlace {
    const run = this.find(runId);
    if (run && epoch < run.epoch) throw new HalError('superseded', `Run ${runId} was stopped meanwhile.`);
    if (!run?.place) throw new HalError('record_missing', `This node has no record of run ${runId}.`);

    if (epoch > run.epoch) this.save({ ...run, epoch });
    this.lock(runId, run.place);
    return run.place;
  }

  /**
   * Refuses the run's requests from now on, lets `cleanUp` end its work, and only then frees its directory.
   * A run that has only moved away may begin here again, from `epoch` on.
   */
  async end(
    runId: string,
    cleanUp: () => Promise<void>,
    { epoch = ENDED_EPOCH, commit, verdict }: Partial<Pick<RunRecord, 'epoch' | 'commit' | 'verdict'>> = {},
  ): Promise<void> {
    const earlier = this.find(runId);
    this.raiseEpoch({ runId, epoch });
    await cleanUp();

    this.locks.get(runId)?.release();
    this.locks.delete(runId);
    this.saveBestEffort({
      id: runId,
      epoch: this.find(runId)?.epoch ?? epoch,
      place: null,
      commit: commit ?? earlier?.commit,
      verdict: verdict ?? earlier?.verdict,
    });
  }

  private lock(runId: string, { directory, lockFolder, isGuest }: RunPlace): void {
    if (isGuest || this.locks.has(runId)) return;
    // Taking the lock would recreate the folder.
    if (!existsSync(dirname(lockFolder)))
      throw new HalError(
        'bad_directory',
        `${directory} is gone.`,
        'Put it back, or end the run with `halctl kill`.',
      );
    const locking = tryLock(lockFolder);
    if ('heldBy' in locking) {
      throw new HalError(
        'directory_locked',
        `Another agent (process ${locking.heldBy}) has a run in ${directory}.`,
      );
    }
    this.locks.set(runId, locking);
  }

  private find(runId: string): RunRecord | undefined {
    return this.known.get(runId) ?? this.records.get(runId);
  }

  /** Falls back to memory, so that a brake holds even on a full disk. */
  private saveBestEffort(record: RunRecord): void {
    try {
      this.save(record);
    } catch {
      this.known.set(record.id, record);
    }
  }

  private save(record: RunRecord): void {
    this.records.put(record.id, record);
    if (record.place) this.known.set(record.id, record);
    else this.known.delete(record.id);
  }
}
