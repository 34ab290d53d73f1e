import { existsSync, rmdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Mutex } from 'async-mutex';
import * as z from 'zod';
import type { Logger } from '../../platform/log.js';
import { messageOf } from '../../protocol/errors.js';
import { worktreeKept, worktreeRemoved } from '../../protocol/events/index.js';
import { WORKTREE_BRANCHES } from '../../protocol/requests.js';
import { oneLine } from '../../protocol/text.js';
import type { Harness } from '../harness/index.js';
import type { EventSink } from '../link/index.js';
import { RecordFolder } from '../record-folder.js';
import { currentBranch, git, hasCommit, succeeds, Workspace } from '../workspace/index.js';
import { reasonToKeep } from './leftovers.js';

const WorktreeRecord = Workspace.extend({
  runId: z.string(),
  project: z.string(),
  /** The project's own directory. */
  repository: z.string(),
  state: z.enum(['in_use', 'left', 'removed']),
  keptFor: z.string().nullable(),
  /** Another run's snapshot, which it was made at in order to be read. */
  borrowed: z.string().optional(),
});
type WorktreeRecord = z.infer<typeof WorktreeRecord>;

/** The runs' own worktrees, each on a branch of its own. */
export class Worktrees {
  private readonly records: RecordFolder<WorktreeRecord>;
  /** git does not make and remove worktrees safely side by side. */
  private readonly turn = new Mutex();

  constructor(
    private readonly folder: string,
    private readonly ports: { harness: Pick<Harness, 'release'>; sink: EventSink; log: Logger },
  ) {
    this.records = new RecordFolder(folder, WorktreeRecord);
  }

  /** Makes the run's worktree at the commit that `startPoint` gives, unless it is there. */
  async open(
    run: Pick<WorktreeRecord, 'runId' | 'project' | 'borrowed'>,
    own: Workspace,
    startPoint: () => Promise<string>,
  ): Promise<Workspace> {
    // With the project's name, as tools and models take a folder's name for it.
    const workspace = {
      directory: join(this.folder, run.runId, basename(own.directory)),
      contextFolder: own.contextFolder,
    };
    const branch = WORKTREE_BRANCHES + run.runId;

    await this.turn.runExclusive(async () => {
      this.records.put(run.runId, {
        ...run,
        ...workspace,
        repository: own.directory,
        state: 'in_use',
        keptFor: null,
      });
      if (existsSync(join(workspace.directory, '.git'))) return;
      if (!(await hasCommit(own.directory, `refs/heads/${branch}`)))
        await git(own.directory, ['branch', '--no-track', branch, await startPoint()]);
      // Forced for the case that a person deleted the folder, which git still has on its list.
      await git(own.directory, ['worktree', 'add', '--quiet', '--force', workspace.directory, branch]);
    });
    return workspace;
  }

  /** The run has ended or moved away. */
  leave(runId: string): void {
    const record = this.records.get(runId);
    try {
      if (record?.state === 'in_use') this.records.put(runId, { ...record, state: 'left' });
    } catch (err) {
      this.ports.log.warn({ err, runId }, 'A worktree stays, as its record cannot be written.');
    }
  }

  /** Removes the worktrees that are left and hold nothing of their own, also those that a person has merged since. */
  async sweep(): Promise<void> {
    for (const { runId } of this.remaining()) {
      await this.turn
        .runExclusive(() => this.cleanUp(runId))
        .catch((err: unknown) => this.ports.log.warn({ err, runId }, 'A worktree could not be cleaned up.'));
    }
  }

  private remaining(): { runId: string }[] {
    try {
      return this.records.load(({ state }) => state !== 'removed');
    } catch (err) {
      this.ports.log.warn({ err }, 'No worktree is cleaned up, as their records cannot be read.');
      return [];
    }
  }

  private async cleanUp(runId: string): Promise<void> {
    const record = this.records.get(runId);
    if (record?.state !== 'left') return;
    const { project, directory, keptFor } = record;
    if (keptFor === null) await this.ports.harness.release(directory);

    const why = await this.remove(record).catch((error: unknown) => oneLine(messageOf(error), 300));
    if (why === keptFor) return;
    if (why === undefined) this.ports.sink.emit(worktreeRemoved, { project, runId }, { directory });
    else this.ports.sink.emit(worktreeKept, { project, runId }, { directory, why });
    this.records.put(
      runId,
      why === undefined ? { ...record, state: 'removed' } : { ...record, keptFor: why },
    );
  }

  /** Gives the reason if it has to stay. */
  private async remove(record: WorktreeRecord): Promise<string | undefined> {
    const { runId, directory, repository } = record;
    if (!existsSync(directory))
      return succeeds(repository, ['worktree', 'remove', directory]).then(() => undefined);
    const why = await reasonToKeep(record, record.borrowed);
    if (why !== undefined) return why;

    const branch = await currentBranch(directory);
    // Forced for changes to tracked notes. Not so with submodules, whose commits git alone can vouch for.
    const force = existsSync(join(directory, '.gitmodules')) ? [] : ['--force'];
    await git(repository, ['worktree', 'remove', ...force, directory]);
    rmdirSync(dirname(directory));
    if (branch === WORKTREE_BRANCHES + runId)
      await git(repository, ['branch', '--delete', '--force', branch]);
    return undefined;
  }
}
