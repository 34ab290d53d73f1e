import { HalError, messageOf } from '../../protocol/errors.js';
import { shortCommit } from '../../protocol/format.js';
import { type Checkout, snapshotRef } from '../../protocol/requests.js';
import { oneLine, sentence } from '../../protocol/text.js';
import { type ProjectSpecs, writeProjectFiles } from '../environment/index.js';
import {
  commitWith,
  fastForward,
  git,
  hasCommit,
  headCommit,
  headUnder,
  obtain,
  type Projects,
  requireWorkOf,
  takeOver,
  type Workspace,
} from '../workspace/index.js';
import type { Worktrees } from '../worktrees/index.js';
import type { OpenRuns } from './open-runs.js';

const BEHIND_HINT =
  'Mend that, then `halctl resume`. To go on without the milestone, kill the run and `start --force`.';
const WORKTREE_HINT =
  'Get that work into a commit of this checkout, then `halctl resume`. Or start anew with --node, where the milestone was made.';
const MOVE_HINT = 'Mend that, then `halctl resume`. Or send the run elsewhere with `halctl restart --node`.';

export interface Arrival extends Checkout {
  runId: string;
  project: string;
}

/** Gives a run its directory on this node, with the files that it is to begin from. */
export class Checkouts {
  constructor(
    private readonly projects: Projects,
    private readonly worktrees: Worktrees,
    private readonly specs: ProjectSpecs,
    private readonly runs: Pick<OpenRuns, 'placeOf'>,
  ) {}

  /** The project's own directory, its caller's, or a worktree. */
  async workspaceFor(arrival: Arrival): Promise<Workspace> {
    const { runId, project, worktree, callerId, lent, readOnly } = arrival;
    const own = await this.projects.workspaceOf(project);
    const caller = callerId === null ? own : this.runs.placeOf(callerId);
    if (!caller)
      throw new HalError(
        'bad_directory',
        `Run ${callerId}, whose files it needs, is not on this node.`,
        'Delegate again.',
      );
    if (!worktree) return { directory: caller.directory, contextFolder: caller.contextFolder };

    const workspace = await explaining(arrival, () =>
      this.worktrees.open({ runId, project, borrowed: readOnly ? lent?.commit : undefined }, own, () =>
        startPoint(caller, arrival),
      ),
    );
    // git does not bring the files that provisioning keeps out of it.
    await writeProjectFiles(workspace.directory, this.specs.get(project));
    return workspace;
  }

  /** Call with the directory locked. */
  async bringFiles(workspace: Workspace, arrival: Arrival): Promise<void> {
    const { runId, placement, worktree, move, milestone, checksOnly } = arrival;
    const source = move ?? (worktree ? null : milestone);
    if (!source) return;

    await explaining(arrival, async () => {
      await obtain(workspace.directory, source);
      if (checksOnly && !move) return requireWorkOf(workspace, source.commit);
      await (move ? takeOver : fastForward)(workspace, source, snapshotRef(runId, `before-${placement}`));
    });
    // So that the run's diff still begins where the run did.
    const start = snapshotRef(runId, 'start');
    if (
      move?.baseCommit &&
      !(await hasCommit(workspace.directory, start)) &&
      (await hasCommit(workspace.directory, move.baseCommit))
    )
      await git(workspace.directory, ['update-ref', start, move.baseCommit]);
  }
}

/** Only what is committed: a person's uncommitted changes stay in their own directory. */
async function startPoint(own: Workspace, arrival: Arrival): Promise<string> {
  const { directory } = own;
  const planBranch = arrival.worktree?.planBranch ?? null;
  if (planBranch !== null && (await hasCommit(directory, `refs/heads/${planBranch}`)))
    return `refs/heads/${planBranch}`;

  const start = (await commitFromElsewhere(own, arrival)) ?? (await headCommit(directory));
  if (start === null)
    throw new HalError(
      'bad_directory',
      `${directory} has no commit yet, so it can have no worktree.`,
      'Commit something first.',
    );

  if (planBranch !== null) await git(directory, ['branch', '--no-track', planBranch, start]);
  return start;
}

async function commitFromElsewhere(
  own: Workspace,
  { move, lent, milestone, readOnly }: Arrival,
): Promise<string | null> {
  const source = move ?? lent ?? milestone;
  if (!source) return null;
  await obtain(own.directory, source);
  // A reader sees what is uncommitted too. A writer's branch has to be fit to merge.
  if (source === lent && readOnly) return source.commit;
  return source === milestone ? commitWith(own, source) : headUnder(own.directory, source.commit);
}

async function explaining<Value>(arrival: Arrival, work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof HalError && error.code !== 'checkout_failed') throw error;
    throw failureOf(arrival, sentence(oneLine(messageOf(error), 700)));
  }
}

function failureOf({ move, milestone, worktree, checksOnly }: Arrival, why: string): HalError {
  const failure = (what: string, hint?: string): HalError =>
    new HalError('checkout_failed', `${what}. ${why}`, hint);
  if (move) return failure(`The run's files cannot be brought here from node ${move.node}`, MOVE_HINT);
  if (!milestone) return failure("The run's worktree cannot be made");

  const commit = shortCommit(milestone.commit);
  if (checksOnly)
    return new HalError('behind_milestone', `This checkout is behind milestone ${commit}. ${why}`);
  return worktree
    ? failure(`The run's worktree cannot start from the latest milestone, ${commit}`, WORKTREE_HINT)
    : failure(`The node cannot fast-forward to the latest milestone, ${commit}`, BEHIND_HINT);
}
