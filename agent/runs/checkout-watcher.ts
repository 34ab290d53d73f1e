import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { awakeMs } from '../../platform/awake-clock.js';
import { readTextIfPresent } from '../../platform/files.js';
import { pause } from '../../platform/waiting.js';
import { checkoutChanged } from '../../protocol/events/index.js';
import type { Jobs } from '../jobs/index.js';
import { operationIn } from '../repository/git/index.js';
import { repositoryOf } from '../repository/worktrees/index.js';
import type { RunBasics } from './deps.js';
import type { RunPlace } from './open-runs.js';

const POLL_MS = 500;
/** A running command may check out another commit briefly. */
const REPORT_DELAY_MS = 3000;

/** HEAD's content in a reftable repository. There the branch is checked only when the run reports done. */
const REFTABLE_HEAD = '.invalid';

function nameOf(branch: string | null): string {
  return branch === null ? 'a detached HEAD' : `the branch ${branch}`;
}

/** Starts no process, as it is called before each model call and each tool call. */
function problemOf({ directory, lockFolder, branch }: RunPlace): string | null {
  const gone = [directory, repositoryOf(directory)].find((folder) => !existsSync(join(folder, '.git')));
  if (gone) return `The repository ${gone} is gone. Put it back, and the run goes on by itself.`;

  const gitFolder = dirname(lockFolder);
  // A rebase detaches HEAD for a while.
  if (branch === undefined || operationIn(gitFolder)) return null;
  const now = /^ref: refs\/heads\/(.+)/.exec(readTextIfPresent(join(gitFolder, 'HEAD')) ?? '')?.[1] ?? null;
  if (now === branch || now === REFTABLE_HEAD || operationIn(gitFolder)) return null;
  return `The run began on ${nameOf(branch)}, and ${directory} is now on ${nameOf(now)}. Switch back, and it goes on by itself.`;
}

/** Interrupts a run whose directory disappears or changes branch. The supervisor holds it until that is undone. */
export class CheckoutWatcher {
  /** By run, when a problem was first seen. */
  private readonly seenAt = new Map<string, number>();

  constructor(private readonly deps: RunBasics & { jobs: Jobs }) {}

  async watch(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      for (const runId of this.seenAt.keys()) if (!this.deps.runs.placeOf(runId)) this.seenAt.delete(runId);
      for (const { runId } of this.deps.runs.list()) {
        try {
          this.check(runId, { sparesToolCalls: true });
        } catch (err) {
          this.deps.log.debug({ err, runId }, "A run's directory cannot be watched.");
        }
      }
      await pause(POLL_MS, signal);
    }
  }

  /** Gives the problem. With `sparesToolCalls` no tool call is interrupted, which could leave a person's files stashed. */
  check(runId: string, { sparesToolCalls = false }: { sparesToolCalls?: boolean } = {}): string | null {
    const { runs, sessions, jobs, sink } = this.deps;
    const place = runs.placeOf(runId);
    if (!place || runs.hasEnded(runId)) return null;

    const problem = problemOf(place);
    const seenAt = this.seenAt.get(runId) ?? awakeMs();
    if (problem === null) this.seenAt.delete(runId);
    else this.seenAt.set(runId, seenAt);
    const isInTool = sparesToolCalls && sessions.ofRun(runId).some(({ files }) => files.isInToolCall);
    if (problem !== null && isInTool && awakeMs() - seenAt < REPORT_DELAY_MS) return problem;

    if (problem !== (place.problem ?? null)) {
      sink.emit(checkoutChanged, { project: place.project, runId }, { problem });
      runs.updatePlace(runId, { problem });
    }
    if (problem === null || isInTool) return problem;

    for (const session of sessions.ofRun(runId)) session.interruptInBackground();
    // A verify that is running now would prove nothing.
    void jobs.cancel((job) => job.runId === runId && !job.wakesSession);
    return problem;
  }
}
