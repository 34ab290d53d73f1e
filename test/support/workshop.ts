import { join } from 'node:path';
import type { EventSink } from '../../agent/link/index.js';
import { RunEndRecorder } from '../../agent/reports/index.js';
import { currentBranch, headCommit } from '../../agent/repository/git/index.js';
import { type Author, OwnershipTracker, type TimeSpan } from '../../agent/repository/ownership/index.js';
import { makeResult } from '../../agent/repository/results/result.js';
import { exportWork, Worktrees } from '../../agent/repository/worktrees/index.js';
import type { Boot } from '../../platform/boot.js';
import { isInside } from '../../platform/paths.js';
import { runCautioned } from '../../protocol/events/index.js';
import { WORKTREE_BRANCHES } from '../../protocol/requests/index.js';
import { silentLog } from './failures.js';
import { Repository } from './repository.js';

// The settings of whoever runs the tests must not decide them.
Object.assign(process.env, { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' });

/** The parts of an agent that work on repositories, called in the agent's order, with no harness and no supervisor. */
export class Workshop {
  readonly cautions: unknown[] = [];
  readonly ownership: OwnershipTracker;
  readonly worktrees: Worktrees;
  private readonly endings: RunEndRecorder;

  constructor(
    readonly folder: string,
    boot?: Boot,
  ) {
    const sink: EventSink = {
      emit: ({ type }, _origin, data) => {
        if (type === runCautioned.type) this.cautions.push(data.caution);
      },
    };
    const worktrees = join(folder, 'worktrees');
    const ownership = new OwnershipTracker(
      join(folder, 'ignored-files'),
      sink,
      (path) => isInside(worktrees, path),
      boot,
    );
    this.ownership = ownership;
    this.endings = new RunEndRecorder(ownership, sink, silentLog);
    this.worktrees = new Worktrees(worktrees, {
      harness: { release: async () => {} },
      hasJobs: () => false,
      ownership,
      sink,
      log: silentLog,
    });
  }

  async begin(project: Repository, { runId = 'r1', isWorktree = false, newBranch = '' } = {}) {
    const { ownership, worktrees, endings } = this;
    const workspace = isWorktree
      ? await worktrees.open(
          { runId, project: 'app', branch: newBranch || WORKTREE_BRANCHES + runId },
          project.workspace,
          async () => (await headCommit(project.directory)) ?? '',
        )
      : project.workspace;
    const { directory } = workspace;
    const place = {
      ...workspace,
      runId,
      project: 'app',
      isWorktree,
      isGuest: false,
      isReadOnlyGuest: false,
      verify: null,
    };
    const personal = await ownership.begin(place, async () => false);
    await ownership.snapshot(place, 'start');
    await exportWork(directory);
    const branch = await currentBranch(directory);
    const checkout = new Repository(directory, null);
    let attempts = 0;

    /** Gives the files' tree if the run has changed any. */
    async function work(author: Author, act: () => unknown, idle: TimeSpan[] = []) {
      await ownership.beginWrite(place, author, author);
      await act();
      return ownership.endWrite(place, author, author, idle);
    }

    return {
      place,
      branch,
      personal,
      checkout,
      work,
      turn: (act: () => unknown, idle?: TimeSpan[]) => work('run', act, idle),
      result: () =>
        makeResult(
          place,
          {
            runId,
            epoch: 1,
            label: `check-${++attempts}`,
            branch,
            message: 'Reach the goal',
            planBranch: null,
          },
          { ownership, env: {} },
        ),
      end: (commit: string | null = null) => endings.record({ ...place, commit }),
    };
  }
}

export function filesIn(repository: Repository, tree: string) {
  return repository.git('ls-tree', '-r', '-z', '--name-only', tree).split('\0').filter(Boolean);
}
