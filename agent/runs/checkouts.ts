import { HalError, messageOf } from '../../protocol/errors.js';
import { shortCommit } from '../../protocol/format.js';
import { type Checkout, snapshotRef, type Source } from '../../protocol/requests.js';
import { oneLine, sentence } from '../../protocol/text.js';
import { type ProjectSpecs, writeProjectFiles } from '../environment/index.js';
import {
  fastForward,
  git,
  hasCommit,
  headCommit,
  headUnder,
  isAncestor,
  obtain,
  type Projects,
  takeOver,
  type Workspace,
} from '../workspace/index.js';
import type { Worktrees } from '../worktrees/index.js';

const BEHIND_HINT =
  'Mend that, then `halctl resume`. To go on without the milestone, kill the run and `start --force`.';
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
  ) {}

  /** The project's own directory, or a worktree. */
  async workspaceFor(arrival: Arrival): Promise<Workspace> {
    const { runId, project, worktree } = arrival;
    const own = await this.projects.workspaceOf(project);
    if (!worktree) return own;

    const workspace = await explaining(arrival, () =>
      this.worktrees.open({ runId, project }, own, () => startPoint(own, arrival)),
    );
    // git does not bring the files that provisioning keeps out of it.
    await writeProjectFiles(workspace.directory, this.specs.get(project));
    return workspace;
  }

  /** Call with the directory locked. */
  async bringFiles(workspace: Workspace, arrival: Arrival): Promise<void> {
    const { runId, placement, worktree, move, milestone } = arrival;
    const source = move ?? (worktree ? null : milestone);
    if (!source) return;

    await explaining(arrival, async () => {
      await obtain(workspace.directory, source);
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
async function startPoint({ directory }: Workspace, { worktree, move, milestone }: Arrival): Promise<string> {
  const planBranch = worktree?.planBranch ?? null;
  if (planBranch !== null && (await hasCommit(directory, `refs/heads/${planBranch}`)))
    return `refs/heads/${planBranch}`;

  const head = await headCommit(directory);
  const wanted = await committedPartOf(directory, move ?? milestone);
  const isAhead = !move && head !== null && wanted !== null && (await isAncestor(directory, wanted, head));
  const start = isAhead ? head : (wanted ?? head);
  if (start === null)
    throw new HalError(
      'bad_directory',
      `${directory} has no commit yet, so it can have no worktree.`,
      'Commit something first.',
    );

  if (planBranch !== null) await git(directory, ['branch', '--no-track', planBranch, start]);
  return start;
}

async function committedPartOf(directory: string, source: Source | null): Promise<string | null> {
  if (!source) return null;
  await obtain(directory, source);
  return headUnder(directory, source.commit);
}

async function explaining<Value>({ move, milestone }: Arrival, work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof HalError && error.code !== 'checkout_failed') throw error;
    const why = sentence(oneLine(messageOf(error), 700));
    if (move)
      throw new HalError(
        'checkout_failed',
        `The run's files cannot be brought here from node ${move.node}. ${why}`,
        MOVE_HINT,
      );
    if (!milestone) throw new HalError('checkout_failed', `The run's worktree cannot be made. ${why}`);
    throw new HalError(
      'checkout_failed',
      `The node cannot fast-forward to the latest milestone, ${shortCommit(milestone.commit)}. ${why}`,
      BEHIND_HINT,
    );
  }
}
