import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Logger } from '../../../platform/log.js';
import { pause } from '../../../platform/waiting.js';
import { projectReported } from '../../../protocol/events/index.js';
import type { EventSink } from '../../link/index.js';
import { RecordFolder } from '../../storage/record-folder.js';
import { currentBranch, headCommit, type Workspace } from '../git/index.js';
import { ContextFolder } from '../notes/index.js';
import type { Projects } from '../projects.js';
import { commitsSayingDone, isGitWriting } from './committed-done.js';

const POLL_MS = 1000;

export interface ProgressWatcherDeps {
  projects: Projects;
  /** Whether a run or a clone is writing in the project's own directory. */
  isInUse(project: string, directory: string): boolean;
  sink: EventSink;
  log: Logger;
}

/** Notices when a person sets a project's PROGRESS.md to done, even while the agent was down. */
export class ProgressWatcher {
  /** Whether each notes folder said done when it was last seen. */
  private readonly seen: RecordFolder<{ done: boolean }>;

  constructor(
    folder: string,
    private readonly deps: ProgressWatcherDeps,
  ) {
    this.seen = new RecordFolder(folder, z.object({ done: z.boolean() }));
  }

  async watch(signal: AbortSignal): Promise<void> {
    const { projects, log } = this.deps;
    while (!signal.aborted) {
      for (const project of projects.names) {
        await this.poll(project).catch((err: unknown) =>
          log.debug({ err, project }, 'PROGRESS.md cannot be watched.'),
        );
      }
      await pause(POLL_MS, signal);
    }
  }

  /** Records the status that a run left, so that it is not reported as a person's. */
  markSeen(workspace: Workspace): void {
    try {
      this.seen.put(keyOf(workspace), { done: isDone(workspace) });
    } catch (err) {
      this.deps.log.warn({ err }, 'The status that a run left could not be recorded.');
    }
  }

  private async poll(project: string): Promise<void> {
    const { projects, sink } = this.deps;
    const workspace = projects.uncheckedWorkspaceOf(project);
    const { directory } = workspace;
    const hasChanged = (): boolean =>
      !this.deps.isInUse(project, directory) && this.seen.get(keyOf(workspace))?.done !== isDone(workspace);
    if (!existsSync(join(directory, '.git')) || !hasChanged()) return;
    if (!isDone(workspace)) return this.seen.put(keyOf(workspace), { done: false });

    const baseline = this.seen.get(keyOf(workspace)) === undefined;
    if (!baseline && (await isGitWriting(workspace))) return;
    const [commit, branch, committedIn] = await Promise.all([
      headCommit(directory),
      currentBranch(directory),
      commitsSayingDone(workspace),
    ]);
    const { status, summary } = new ContextFolder(workspace).report('');
    if (status !== 'done' || !hasChanged()) return;

    // Save first, or a node that cannot write would emit this every second.
    this.seen.put(keyOf(workspace), { done: true });
    sink.emit(projectReported, { project }, { baseline, commit, branch, committedIn, summary });
  }
}

function keyOf({ directory, contextFolder }: Workspace): string {
  return join(directory, contextFolder);
}

function isDone(workspace: Workspace): boolean {
  return new ContextFolder(workspace).report('').status === 'done';
}
