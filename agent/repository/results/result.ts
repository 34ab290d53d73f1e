// Makes a run's result: the commit on its branch that holds all of its work and nothing else.
import { join } from 'node:path';
import { HalError } from '../../../protocol/errors.js';
import { shortCommit } from '../../../protocol/format.js';
import {
  type CommitOutcome,
  type CommitArgs,
  snapshotRef,
  WORKTREE_BRANCHES,
} from '../../../protocol/requests/index.js';
import { listTruncated } from '../../../protocol/text.js';
import { findCautions, originalCheckFiles } from '../cautions/index.js';
import {
  commitTree,
  type Comparison,
  currentBranch,
  describeSkipped,
  differences,
  emptyTree,
  git,
  headCommit,
  objectOf,
  SUBMODULE_MODE,
  tryGit,
  unfinishedOperation,
} from '../git/index.js';
import type { OwnershipTracker, RunFiles, RunWorkspace } from '../ownership/index.js';
import { isUnpushed, personalPathsIn } from '../remotes/index.js';
import { baseOf } from '../snapshots/index.js';
import { exportWork } from '../worktrees/index.js';
import { commitOwnFiles } from './committing.js';
import { ignoredWorkIn } from './ignored-work.js';
import { finishIndexUpdate } from './index-update.js';
import { refusalOfFiles, refusalOfHook, refusalOfState, type ResultRefusal } from './refusals.js';

/** A hook that formats files may leave them changed. */
const MAX_COMMITS = 2;

export interface ResultPlace extends RunWorkspace {
  isWorktree: boolean;
  isGuest: boolean;
  /** It only reads another's files, and has no changes of its own. */
  isReadOnlyGuest: boolean;
  verify: string | null;
  ignored?: string[] | null | undefined;
}

/** What a commit is judged against: where the run began, or the last of its plan's branch that it has merged. */
export async function baselineOf(
  { directory, runId }: RunWorkspace,
  commit: string,
  planBranch: string | null,
): Promise<string | null> {
  const merged = planBranch && (await tryGit(directory, ['merge-base', commit, `refs/heads/${planBranch}`]));
  return merged ?? baseOf(directory, runId);
}

/** In the project's checkout a person may have switched branch, so this asks them and not the session. */
async function requireBranch({ directory, isWorktree }: ResultPlace, branch: string | null): Promise<void> {
  if (isWorktree || branch === null || (await unfinishedOperation(directory))) return;
  const now = await currentBranch(directory);
  if (now === branch) return;
  throw new HalError(
    'checkout_failed',
    `The run began on the branch ${branch}, and ${directory} is now on ${now ?? 'a detached HEAD'}.`,
    `Switch back to ${branch}, then \`halctl resume\`.`,
  );
}

async function commitAll(
  place: ResultPlace,
  ownership: OwnershipTracker,
  message: string,
  env: NodeJS.ProcessEnv,
): Promise<RunFiles | ResultRefusal> {
  const options = { message, env, base: await baseOf(place.directory, place.runId) };
  await finishIndexUpdate(place.directory);
  let files = await ownership.filesOf(place);
  const refusal = refusalOfFiles(files);
  if (refusal) return refusal;

  for (let count = 0; count < MAX_COMMITS; count++) {
    const outcome = await commitOwnFiles(place, files, options);
    if (outcome === false) break;
    files = await ownership.filesOf(place, 'run');
    if (typeof outcome === 'string') return refusalOfHook(outcome);
  }
  return files;
}

async function unpublishedSubmodules(comparison: Comparison): Promise<string[]> {
  const cautions: string[] = [];
  for (const [path, { after }] of await differences(comparison, comparison.from, comparison.to)) {
    if (
      after?.startsWith(SUBMODULE_MODE) &&
      (await isUnpushed(join(comparison.directory, path), objectOf(after)))
    )
      cautions.push(
        `The submodule ${path} is at ${shortCommit(objectOf(after))}, which is on no remote. Push that first, or a clone cannot check it out.`,
      );
  }
  return cautions;
}

function describeLeftOut({ personal, suspectedSecrets, skipped }: RunFiles, ignored: string[]): string[] {
  const lists: [string[], string][] = [
    [personal, "The result leaves out a person's uncommitted changes in"],
    [
      suspectedSecrets,
      "The result leaves out new files that look like secrets, or like copies of a person's:",
    ],
    [ignored, 'The result leaves out code that git ignores, unless it is added with `git add --force`:'],
    [describeSkipped(skipped), 'The result leaves out'],
  ];
  return lists.flatMap(([paths, opening]) => (paths.length > 0 ? `${opening} ${listTruncated(paths)}.` : []));
}

/** A run that began on a detached HEAD gets a branch, so that its result has a name. */
async function branchFor(
  { directory, runId, isGuest }: ResultPlace,
  commit: string,
  isOwn: boolean,
): Promise<string | null> {
  const branch = await currentBranch(directory);
  if (branch !== null || isGuest || !isOwn) return branch;
  await git(directory, ['update-ref', `refs/heads/${WORKTREE_BRANCHES}${runId}`, commit]);
  return WORKTREE_BRANCHES + runId;
}

/** HEAD, or an empty commit on no branch if the repository has no commit. */
async function tipOf(directory: string): Promise<string> {
  return (
    (await headCommit(directory)) ?? commitTree(directory, await emptyTree(directory), [], 'No commit yet')
  );
}

export async function makeResult(
  place: ResultPlace,
  { label, branch, message, planBranch }: CommitArgs,
  { ownership, env }: { ownership: OwnershipTracker; env: NodeJS.ProcessEnv },
): Promise<CommitOutcome> {
  const { directory, contextFolder, runId, verify } = place;
  if (place.isReadOnlyGuest) {
    const [commit, branchNow] = await Promise.all([tipOf(directory), currentBranch(directory)]);
    return {
      outcome: 'committed',
      commit,
      branch: branchNow,
      isEmpty: true,
      changedChecks: [],
      leftOut: [],
      cautions: [],
    };
  }
  if (message !== null) await requireBranch(place, branch);
  const files =
    message === null
      ? await ownership.peek(place)
      : ((await refusalOfState(directory, branch)) ?? (await commitAll(place, ownership, message, env)));
  const commit = await tipOf(directory);
  if ('feedback' in files) return { outcome: 'refused', commit, ...files };

  // This ref keeps the commit even if the branch is deleted.
  await git(directory, ['update-ref', snapshotRef(runId, label), commit]);
  await exportWork(directory);

  const from = (await baselineOf(place, commit, planBranch)) ?? (await emptyTree(directory));
  const comparison = { directory, contextFolder, from, to: commit };
  const isEmpty = (await differences(comparison, from, commit)).size === 0;
  const [checks, cautions, submodules, personal] = await Promise.all([
    isEmpty ? new Map() : originalCheckFiles(comparison, verify),
    isEmpty ? [] : findCautions(comparison, verify),
    unpublishedSubmodules(comparison),
    personalPathsIn(directory, commit, [from]),
  ]);
  return {
    outcome: 'committed',
    commit,
    branch: files.head === null ? null : await branchFor(place, commit, message !== null && !isEmpty),
    isEmpty,
    changedChecks: [...checks.keys()].slice(0, 100),
    leftOut: describeLeftOut(files, await ignoredWorkIn(place, place.ignored)),
    cautions: [
      ...(personal.length > 0
        ? [
            `Its commits hold what a person had left uncommitted in ${listTruncated(personal)}. Hal pushes them only with a person's approval.`,
          ]
        : []),
      ...submodules,
      ...cautions,
    ],
  };
}
