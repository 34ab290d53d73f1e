import { type Boot, currentBoot } from '../../../platform/boot.js';
import { KeyedMutex } from '../../../platform/keyed-mutex.js';
import { codeOf } from '../../../protocol/errors.js';
import { runCautioned } from '../../../protocol/events/index.js';
import { snapshotRef } from '../../../protocol/requests/index.js';
import { listTruncated } from '../../../protocol/text.js';
import type { EventSink } from '../../link/index.js';
import {
  currentBranch,
  describeSkipped,
  hasCommit,
  ignoredEntries,
  resolveCommit,
  unfinishedOperation,
  type Workspace,
} from '../git/index.js';
import { type TakenSnapshot, takeSnapshot, withSnapshotError } from '../snapshots/index.js';
import { attributeTo, attributeToPerson, OPEN_END, type TimeSpan } from './attribution.js';
import { IdleTimes } from './idle-times.js';
import { recordFromStartSnapshot } from './initial-record.js';
import { findPersonalCommits } from './personal-content.js';
import { PersonalFileGuard } from './personal-file-guard.js';
import {
  type Author,
  blankRecord,
  changesOfPerson,
  type OwnershipRecord,
  readOwnership,
  writeOwnership,
} from './record.js';
import { classifyFiles, type RunFiles } from './run-files.js';
import { changedSetupFiles, hideSetupFiles } from './setup-files.js';
import { recordStashes } from './stashes.js';
import { TreeScan } from './tree-scan.js';

export type { Author, TimeSpan };

export interface RunWorkspace extends Workspace {
  runId: string;
  project: string;
}

interface ScanOptions {
  /** Overrides the recorded writers. */
  author?: Author | undefined;
  /** Overrides what the recorded writer tells. */
  idle?: TimeSpan[] | undefined;
  isEnd?: boolean;
}

/** Turns and jobs that have ended, of which the record does not know yet. */
interface EndedWrites {
  run: RunWorkspace;
  /** By the writer's key. */
  authors: Map<string, Author>;
  /** When no tool ran, if there is only one. */
  idle: TimeSpan[];
  /** From an end that could not be saved until the next turn. */
  gaps: TimeSpan[];
  /** The turns that have begun since, by the writer's key. */
  begun: Map<string, Author>;
}

const SAVE_RETRY_MS = 5000;

/** Who is writing now. Undefined if no turn or job is running in a person's checkout. */
function authorOf({ writers, holder }: OwnershipRecord): Author | undefined {
  const authors = [...writers.values()].map(({ author }) => author);
  return authors.includes('run') ? 'run' : (authors[0] ?? (holder.isPersons ? undefined : 'run'));
}

/**
 * Tracks who made each uncommitted change: a person, the run, `setup` or verify. It scans the files whenever a turn or
 * a job begins or ends, and restores a person's files that one of those destroyed.
 */
export class OwnershipTracker {
  private readonly locks = new KeyedMutex();
  /** By directory. They are saved before anything else reads its record, or a person's edits would count as theirs. */
  private readonly unsavedEnds = new Map<string, EndedWrites>();
  private readonly idleTimes: IdleTimes;

  constructor(
    /** Where ignored files are backed up. */
    private readonly folder: string,
    private readonly sink: EventSink,
    readonly isWorktree: (directory: string) => boolean,
    boot: Boot = currentBoot(),
  ) {
    this.idleTimes = new IdleTimes(boot);
  }

  /** The paths with a person's uncommitted changes. Safe to call at any time. */
  async personalPaths(workspace: Workspace): Promise<string[]> {
    return this.scanWithoutSaving(workspace, async (record, scan) =>
      changesOfPerson(record).flatMap(([path]) => (scan.uncommitted.has(path) ? path : [])),
    );
  }

  /** As `peek`, for a read-only guest, whether or not another run holds the directory. */
  async filesForGuest(workspace: Workspace): Promise<RunFiles> {
    return this.scanWithoutSaving(workspace, classifyFiles);
  }

  private async scanWithoutSaving<Value>(
    workspace: Workspace,
    read: (record: OwnershipRecord, scan: TreeScan) => Promise<Value>,
  ): Promise<Value> {
    return this.exclusively(workspace, async () => {
      const scan = await TreeScan.of(workspace);
      const nobody = { runId: '', project: '', branch: null, isPersons: true };
      const record = (await readOwnership(workspace)) ?? blankRecord(nobody, scan.head);
      if (authorOf(record) === undefined) await attributeToPerson(record, scan);
      return read(record, scan);
    });
  }

  /** Gives a run the directory. If `syncFiles` returns true, all uncommitted files are the run's. Returns the person's paths. */
  async begin(run: RunWorkspace, syncFiles: () => Promise<boolean>): Promise<string[]> {
    const { runId, project, directory } = run;
    // What an earlier run has left unsaved counts as a person's, who may have worked here since.
    if (this.unsavedEnds.get(directory)?.run.runId !== runId) this.unsavedEnds.delete(directory);
    return this.exclusively(run, async () => {
      const holder = { runId, project, branch: null, isPersons: !this.isWorktree(directory) };
      const scan = await TreeScan.of(run);
      const record: OwnershipRecord = {
        ...((await readOwnership(run)) ?? blankRecord(holder, scan.head)),
        holder,
      };
      record.writers.clear();
      if (holder.isPersons) await attributeToPerson(record, scan);
      // A new worktree may differ from its commit at once, through a post-checkout hook or line endings.
      else if (!(await hasCommit(directory, snapshotRef(runId, 'start'))))
        await attributeTo('setup', record, scan, []);
      for (const path of record.foreign.keys()) if (!scan.uncommitted.has(path)) record.foreign.delete(path);

      const hasSynced = await syncFiles();
      if (hasSynced) record.foreign.clear();
      record.originals.clear();
      await this.guardOf(run, record).backUpIgnored(scan, 0);
      recordStashes(record, scan, holder.isPersons);
      record.holder.branch = await currentBranch(directory);
      record.ignored = (await ignoredEntries(run)).map((path) => path.replace(/\/$/, ''));
      await this.save({ ...record, beganAt: Date.now() }, hasSynced ? await TreeScan.of(run) : scan);
      return changesOfPerson(record).map(([path]) => path);
    });
  }

  /** A turn or a job is about to begin. */
  async beginWrite(run: RunWorkspace, writerId: string, author: Author): Promise<void> {
    const key = `${run.runId}/${writerId}`;
    await this.withRecord(run, async (record) => {
      if (record.writers.has(key)) return;
      const scan = await this.rescan(run, record, {});
      record.writers.set(key, { author, hasWritten: false, bootId: this.idleTimes.boot.id });
      await this.save(record, scan);
    }).catch((error: unknown) => {
      // A turn begins even so.
      const ends = this.unsavedEnds.get(run.directory);
      const gap = ends?.gaps.at(-1);
      if (gap && author === 'run') {
        gap[1] = Math.min(gap[1], Date.now());
        ends?.begun.set(key, author);
      }
      throw error;
    });
  }

  /** For the scans in the middle of a turn, as when it starts a job. It holds until `endWrite`. */
  followIdleTimes({ runId }: RunWorkspace, writerId: string, idleSoFar: () => TimeSpan[]): void {
    this.idleTimes.follow(`${runId}/${writerId}`, idleSoFar);
  }

  /** A turn or a job has ended. Returns the files' tree if the run changed any meanwhile. */
  async endWrite(
    run: RunWorkspace,
    writerId: string,
    author: Author,
    idle: TimeSpan[] = [],
  ): Promise<string | null> {
    const { directory } = run;
    const endedAt = Date.now();
    return this.locks.runExclusive(directory, async () => {
      const key = `${run.runId}/${writerId}`;
      this.idleTimes.forget(key);
      const earlier = this.unsavedEnds.get(directory);
      const ends: EndedWrites = {
        run,
        authors: new Map(earlier?.authors).set(key, author),
        idle: earlier ? [] : idle,
        // This writer was at work during a gap that is still open.
        gaps: earlier?.gaps.filter(([, to]) => to !== OPEN_END) ?? [],
        begun: new Map([...(earlier?.begun ?? [])].filter(([other]) => other !== key)),
      };
      try {
        return await withSnapshotError(directory, () => this.saveEnds(ends));
      } catch (error) {
        this.unsavedEnds.set(directory, { ...ends, gaps: [...ends.gaps, [endedAt, OPEN_END]] });
        if (!earlier) this.saveWhenThereIsRoom(run);
        throw error;
      }
    });
  }

  /** No scan tells when a file was deleted, so an end must not wait for the directory's next use. */
  private saveWhenThereIsRoom(workspace: Workspace): void {
    const save = (): void =>
      void this.exclusively(workspace, async () => {}).catch((error: unknown) => {
        if (codeOf(error) === 'storage_failed') this.saveWhenThereIsRoom(workspace);
      });
    setTimeout(save, SAVE_RETRY_MS).unref();
  }

  private async saveEnds({ run, authors, idle, gaps, begun }: EndedWrites): Promise<string | null> {
    const record = await this.recordOf(run);
    for (const [key, author] of authors) {
      // A turn that a person started in the harness had no `beginWrite`.
      if (!record.writers.has(key)) record.writers.set(key, { author, hasWritten: false });
      if (author === 'setup') await hideSetupFiles(run.directory, record);
    }
    const isAlone = record.writers.size === authors.size;
    const scan = await this.rescan(run, record, { idle: isAlone ? [...idle, ...gaps] : [] });
    const hasWritten = [...authors.keys()].some((key) => record.writers.get(key)?.hasWritten);
    for (const key of authors.keys()) record.writers.delete(key);
    for (const [key, author] of begun) record.writers.set(key, { author, hasWritten: false });
    await this.save(record, scan);
    this.unsavedEnds.delete(run.directory);
    return hasWritten ? scan.tree : null;
  }

  /** Ends those of a run's recorded turns and jobs that are over. Unlike `endWrite`, it is safe to repeat. */
  async endWritesOf(
    run: RunWorkspace,
    isOver: (writerId: string) => boolean,
    idleOf: (writerId: string) => TimeSpan[] = () => [],
  ): Promise<void> {
    const prefix = `${run.runId}/`;
    for (const [key, { author }] of (await readOwnership(run))?.writers ?? []) {
      const writerId = key.slice(prefix.length);
      if (key.startsWith(prefix) && isOver(writerId))
        await this.endWrite(run, writerId, author, idleOf(writerId));
    }
  }

  /** The ignored files and folders when the directory's holder began, with no trailing slash. */
  async ignoredAtStart(workspace: Workspace): Promise<string[]> {
    return (await readOwnership(workspace))?.ignored ?? [];
  }

  /** Scans and classifies the files. Changes since the last scan go to `author`, if one is given. */
  async filesOf(run: RunWorkspace, author?: Author): Promise<RunFiles> {
    return this.withRecord(run, async (record) => {
      const scan = await this.rescan(run, record, { author, idle: author ? [] : undefined });
      await this.save(record, scan);
      return classifyFiles(record, scan);
    });
  }

  /** As `filesOf`, but it does not record its scan, and restores no file. */
  async peek(run: RunWorkspace): Promise<RunFiles> {
    return this.withRecord(run, async (record) => {
      const scan = await TreeScan.of(run);
      const author = authorOf(record);
      await (author
        ? attributeTo(author, record, scan, this.personOnlyTimes(record))
        : attributeToPerson(record, scan));
      return classifyFiles(record, scan);
    });
  }

  /** Takes a snapshot, and emits a caution for the files that it skips. */
  async snapshot(
    run: RunWorkspace,
    label: string,
    overrides?: RunFiles['overrides'],
  ): Promise<TakenSnapshot> {
    const taken = await takeSnapshot(run, snapshotRef(run.runId, label), overrides);
    if (taken.skipped.size > 0)
      this.caution(run, `No snapshot holds ${listTruncated(describeSkipped(taken.skipped))}.`);
    return taken;
  }

  /** The run has ended or moved to another node, and so have its turns and jobs. */
  async end(run: RunWorkspace): Promise<RunFiles> {
    return this.withRecord(run, async (record) => {
      const isHolder = record.holder.runId === run.runId;
      const scan = await this.rescan(run, record, { isEnd: isHolder });
      for (const key of record.writers.keys()) {
        if (!isHolder && !key.startsWith(`${run.runId}/`)) continue;
        record.writers.delete(key);
        this.idleTimes.forget(key);
      }
      await this.save(record, scan);
      if (isHolder) await this.guardOf(run, record).dispose();
      return classifyFiles(record, scan);
    });
  }

  private async rescan(
    run: RunWorkspace,
    record: OwnershipRecord,
    { author = authorOf(record), idle, isEnd = false }: ScanOptions,
  ): Promise<TreeScan> {
    const { directory } = run;
    const { isPersons, branch } = record.holder;
    const [scan, operation, branchNow] = await Promise.all([
      TreeScan.of(run),
      unfinishedOperation(directory),
      currentBranch(directory),
    ]);
    const hasSwitched = isPersons && operation === undefined && branchNow !== branch;
    const guard = this.guardOf(run, record);
    const hidden = await changedSetupFiles(directory, record);
    if (author === 'run' && hidden.length > 0)
      this.caution(
        run,
        `The run changed files that setup made, which no result holds unless they are added with \`git add --force\`: ${listTruncated(hidden)}.`,
      );

    if (author === undefined) {
      await attributeToPerson(record, scan);
      await guard.backUpIgnored(scan, record.lookedAt);
      recordStashes(record, scan, true);
      if (isEnd) await guard.restoreDeferred();
      return scan;
    }

    // Changes that come from a branch switch are attributed to nobody.
    const compared = hasSwitched ? { ...record, head: scan.head } : record;
    if ((await attributeTo(author, compared, scan, this.personOnlyTimes(record, idle))) && author === 'run')
      for (const writer of record.writers.values()) writer.hasWritten = true;
    const tip =
      hasSwitched && branch !== null ? await resolveCommit(directory, `refs/heads/${branch}`) : scan.head;
    await findPersonalCommits(directory, record, tip);
    if (!isPersons) return scan;

    const isSettled = operation === undefined && !hasSwitched;
    const latest = (await guard.restore(scan, { isEnd, isSettled })) ? await TreeScan.of(run) : scan;
    recordStashes(record, latest, false);
    return latest;
  }

  private personOnlyTimes(
    record: OwnershipRecord,
    idle: TimeSpan[] = this.idleTimes.ofSoleWriter(record),
  ): TimeSpan[] {
    return record.holder.isPersons ? [...idle, ...this.idleTimes.sinceReboot(record)] : [];
  }

  private caution({ project, runId }: RunWorkspace, caution: string): void {
    this.sink.emit(runCautioned, { project, runId }, { caution });
  }

  private async save(record: OwnershipRecord, scan: TreeScan): Promise<void> {
    const uncommitted = new Map([...scan.uncommitted].map(([path, { after }]) => [path, after]));
    await writeOwnership(scan.workspace, { ...record, head: scan.head, uncommitted, lookedAt: Date.now() });
  }

  private guardOf(run: RunWorkspace, record: OwnershipRecord): PersonalFileGuard {
    return new PersonalFileGuard(this.folder, run, record, (text) => this.caution(run, text));
  }

  private async withRecord<Value>(
    run: RunWorkspace,
    work: (record: OwnershipRecord) => Promise<Value>,
  ): Promise<Value> {
    return this.exclusively(run, async () => work(await this.recordOf(run)));
  }

  private async recordOf(run: RunWorkspace): Promise<OwnershipRecord> {
    return (await readOwnership(run)) ?? this.initialRecord(run);
  }

  private async initialRecord(run: RunWorkspace): Promise<OwnershipRecord> {
    const { runId, project, directory } = run;
    const [branch, isPersons] = [await currentBranch(directory), !this.isWorktree(directory)];
    const { record, hasStarted } = await recordFromStartSnapshot(run, { runId, project, branch, isPersons });
    const scan = await this.rescan(run, record, { author: hasStarted ? 'run' : undefined });
    await this.save(record, scan);
    return (await readOwnership(run)) ?? record;
  }

  private async exclusively<Value>({ directory }: Workspace, work: () => Promise<Value>): Promise<Value> {
    return this.locks.runExclusive(directory, () =>
      withSnapshotError(directory, async () => {
        const ends = this.unsavedEnds.get(directory);
        if (ends) await this.saveEnds(ends);
        return work();
      }),
    );
  }
}
