// Where a run that a person starts is to work: in the project's own directory, or in a worktree.
import { HalError } from '../../../protocol/errors.js';
import { shortCommit } from '../../../protocol/format.js';
import { ANY_RUN, type WorkspaceDescription, WORKTREE_BRANCHES } from '../../../protocol/requests/index.js';
import type { RunSpec } from '../admission.js';

export interface PlaceRequest {
  worktree: boolean;
  /** A person's uncommitted changes send it to a worktree. */
  avoidsPerson: boolean;
  isQueued: boolean;
  base: string | null;
  branch: string | null;
}

type Flags = Partial<Record<'worktree' | 'inPlace' | 'queue' | 'base' | 'branch', unknown>>;

/** Gives whether a worktree is asked for. */
export function requireOnePlace({ worktree, inPlace, queue, base, branch }: Flags): boolean {
  const asked = Object.entries({ worktree, base, branch }).find(([, value]) => value)?.[0];
  if (asked && queue)
    throw new HalError(
      'bad_request',
      'A run in a worktree waits behind no other.',
      `Leave out queue or ${asked}.`,
    );
  if (asked && inPlace)
    throw new HalError(
      'bad_request',
      'A run works either in place or in a worktree.',
      `Leave out in-place or ${asked}.`,
    );
  return asked !== undefined;
}

/** With no answer from the node, or with a wait ahead, the node decides when the run begins. */
export function takesWorktree(request: PlaceRequest, workspace: WorkspaceDescription | undefined): boolean {
  return (
    request.worktree ||
    (request.avoidsPerson && !request.isQueued && Boolean(workspace?.dirty && workspace.head))
  );
}

export function whereToWork(
  runId: string,
  request: PlaceRequest,
  workspace: WorkspaceDescription | undefined,
): Pick<RunSpec, 'overrides' | 'checkout' | 'dirty'> {
  const { worktree, avoidsPerson, isQueued, base, branch } = request;
  const head = workspace?.head;
  if (!takesWorktree(request, workspace))
    return {
      overrides: { branch: head?.branch },
      checkout: { avoidsPerson },
      dirty: workspace?.dirty && !isQueued,
    };

  return {
    overrides: {
      workspace: 'worktree',
      worktree: workspace?.worktreePattern?.replace(ANY_RUN, runId),
      branch: branch ?? WORKTREE_BRANCHES + runId,
      base: base ?? (head && (head.branch ?? shortCommit(head.commit))),
    },
    checkout: { baseIsNamed: base !== null },
    dirty: !worktree,
  };
}
