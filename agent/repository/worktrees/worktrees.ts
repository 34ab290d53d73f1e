import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Mutex } from 'async-mutex';
import * as z from 'zod';
import type { Logger } from '../../../platform/log.js';
import { messageOf } from '../../../protocol/errors.js';
import { worktreeKept, worktreeRemoved } from '../../../protocol/events/index.js';
import { WORKTREE_BRANCHES } from '../../../protocol/requests/index.js';
import { oneLine } from '../../../protocol/text.js';
import type { Harness } from '../../harness/index.js';
import type { EventSink } from '../../link/index.js';
import { RecordFolder } from '../../storage/record-folder.js';
import { git, headCommit, requireFilters, resolveCommit, tryGit, Workspace } from '../git/index.js';
import type { OwnershipTracker } from '../ownership/index.js';
import { readCloneSource } from './clone-source.js';
import { makeClone } from './clone.js';
import { runPostCheckout } from './hooks.js';
import { copyIncludedFiles } from './included-files.js';
import { requireFreeBranch } from './start-point.js';
import { exportWork } from './syncing.js';
import { reasonToKeep } from './unsaved-work.js';

const WorktreeRecord = Workspace.extend({
  runId: z.string(),
  project: z.string(),
  /** The project's own directory. */
  repository: z.string(),
  state: z.enum(['making', 'in_use', 'left', 'removed']),
  /** Why it could not be removed, as last reported. */
  keptFor: z.string().nullable(),
  /** For a read-only run: the parent's snapshot that the worktree was made from. */
  borrowed: z.string().optional(),
});
type WorktreeRecord = z.infer<typeof WorktreeRecord>;

export interface WorktreeDeps {
  harness: Pick<Harness, 'release'>;
  ownership: Pick<OwnershipTracker, 'peek'>;
  /** Whether a job of the run, such as its teardown, is still at work. */
  hasJobs(runId: string): boolean;
  sink: EventSink;
  log: Logger;
}

/** The runs' own worktrees, each on a branch of its own. */
export class Worktrees {
  private readonly records: RecordFolder<WorktreeRecord>;
  /** Makes checking and taking a branch name atomic, and keeps a worktree from being removed while its run returns. */
  private readonly lock = new Mutex();

  constructor(
    private readonly folder: string,
    private readonly deps: WorktreeDeps,
  ) {
    this.records = new RecordFolder(folder, WorktreeRecord);
  }

  /** Ends in the project folder's name, which tools and models take for the project's name. */
  directoryFor(runId: string, own: Workspace): string {
    return join(this.folder, runId, basename(own.directory));
  }

  /** Makes the run's worktree at the commit that `startPoint` gives, unless it is there. A failure leaves nothing. */
  async open(
    { branch, ...run }: Pick<WorktreeRecord, 'runId' | 'project' | 'borrowed'> & { branch: string },
    own: Workspace,
    startPoint: () => Promise<string>,
  ): Promise<Workspace> {
    const { directory: source, contextFolder } = own;
    const directory = this.directoryFor(run.runId, own);
    const record = { ...run, directory, contextFolder, repository: source, keptFor: null };

    await this.lock.runExclusive(async () => {
      const earlier = this.records.get(run.runId)?.state;
      if (earlier !== 'making' && existsSync(join(directory, '.git')))
        return this.records.put(run.runId, { ...record, state: 'in_use' });

      if (earlier === undefined && branch !== WORKTREE_BRANCHES + run.runId)
        await requireFreeBranch(source, branch);
      const existing = await resolveCommit(source, `refs/heads/${branch}`);
      const commit = existing ?? (await startPoint());
      await requireFilters(source, commit);

      this.records.put(run.runId, { ...record, state: 'making' });
      try {
        await rm(dirname(directory), { recursive: true, force: true });
        await makeClone({ source, directory, commit, branch });
        await copyIncludedFiles(own, directory);
        await runPostCheckout(directory, commit);
        if (existing === null) await git(source, ['branch', '--no-track', branch, commit]);
      } catch (error) {
        await rm(dirname(directory), { recursive: true, force: true });
        this.records.delete(run.runId);
        throw error;
      }
      this.records.put(run.runId, { ...record, state: 'in_use' });
    });
    return { directory, contextFolder };
  }

  /** The run has ended or moved away. */
  leave(runId: string): void {
    const record = this.records.get(runId);
    try {
      if (record?.state === 'in_use' || record?.state === 'making')
        this.records.put(runId, { ...record, state: 'left' });
    } catch (err) {
      this.deps.log.warn({ err, runId }, 'A worktree stays, as its record cannot be written.');
    }
  }

  /** Removes the worktrees of departed runs that hold no unsaved work, including those merged since. */
  async sweep(): Promise<void> {
    for (const { runId } of this.remaining()) {
      await this.lock
        .runExclusive(() => this.cleanUp(runId))
        .catch((err: unknown) => this.deps.log.warn({ err, runId }, 'A worktree could not be cleaned up.'));
    }
  }

  prune(): void {
    this.records.prune(({ state }) => state === 'removed');
  }

  private remaining(): { runId: string }[] {
    try {
      return this.records.all().filter(({ state }) => state !== 'removed');
    } catch (err) {
      this.deps.log.warn({ err }, 'No worktree is cleaned up, as their records cannot be read.');
      return [];
    }
  }

  private async cleanUp(runId: string): Promise<void> {
    const record = this.records.get(runId);
    if (record?.state !== 'left' || this.deps.hasJobs(runId)) return;
    const { project, directory, keptFor } = record;
    if (keptFor === null) await this.deps.harness.release(directory);

    const why = await this.remove(record).catch((error: unknown) => oneLine(messageOf(error), 300));
    if (why === keptFor) return;
    if (why === undefined) this.deps.sink.emit(worktreeRemoved, { project, runId }, { directory });
    else this.deps.sink.emit(worktreeKept, { project, runId }, { directory, why });
    this.records.put(
      runId,
      why === undefined ? { ...record, state: 'removed' } : { ...record, keptFor: why },
    );
  }

  /** Removes the worktree, or returns why it has to stay. */
  private async remove(record: WorktreeRecord): Promise<string | undefined> {
    const { runId, directory, repository } = record;
    if (!existsSync(join(directory, '.git'))) return undefined;
    const head = await headCommit(directory);
    // Every sweep revisits kept worktrees, so export only those with new commits.
    if (record.keptFor === null || head !== readCloneSource(directory)?.exported) await exportWork(directory);
    const why = await reasonToKeep(record, head, () => this.deps.ownership.peek(record));
    if (why !== undefined) return why;

    const gitFolder = await git(directory, ['rev-parse', '--absolute-git-dir']);
    for (const path of [dirname(directory), gitFolder]) await rm(path, { recursive: true, force: true });
    // A branch that a person has named, checked out or added to is theirs.
    const branch = WORKTREE_BRANCHES + runId;
    if ((await resolveCommit(repository, `refs/heads/${branch}`)) === head)
      await tryGit(repository, ['branch', '--delete', '--force', branch]);
    return undefined;
  }
}
