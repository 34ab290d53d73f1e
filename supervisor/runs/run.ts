import * as z from 'zod';
import { DEFAULT_CONTEXT_FOLDER } from '../../protocol/environment/names.js';
import { HalError } from '../../protocol/errors.js';
import { Duty, Origin, RunState } from '../../protocol/records/index.js';
import { cannotChangeFiles, isReadOnly, Role } from '../../protocol/roles/role.js';
import type { HandoverCause } from '../../protocol/temporal/index.js';
import { column, type RowOf } from '../core/index.js';

export const RUN_WORKFLOW = 'run';

/** `checks_only` checks a done that a person wrote, and `adopted` goes on in a person's session. */
export const RunKind = z.enum(['work', 'adopted', 'checks_only', ...Duty.options]);
export type RunKind = z.infer<typeof RunKind>;

export const RUN_COLUMNS = {
  position: column.generated,
  id: column.text,
  project: column.text,
  nodeId: column.text,
  kind: RunKind,
  origin: Origin.shape.kind,
  startedBy: column.text,
  parentId: column.textOrNull,
  planId: column.textOrNull,
  adoptedSessionId: column.textOrNull,
  createdAt: column.text,

  goal: column.textOrNull,
  verify: column.textOrNull,
  harness: column.text,
  model: column.textOrNull,
  role: column.textOrNull,
  /** The role as it was at admission, so that no later edit of its file changes what the run may do. */
  roleDefinition: column.json(Role.nullable()),
  /** Its own limit in micro-dollars, with any raise. */
  budget: column.numberOrNull,

  state: RunState.default('queued'),
  reason: column.textOrNull,
  detail: column.textOrNull,
  notice: column.textOrNull,
  /** What its workflow is doing when nothing holds it. */
  phase: z.enum(['working', 'verifying']).default('working'),
  /** What it is waiting out, in a sentence. */
  backoff: column.textOrNull,
  /** Each brake raises it, and the node refuses requests of an older one. */
  epoch: column.generated,
  /** Rises each time a person resumes, steers or answers it. It is part of the fencing token. */
  operatorActions: column.generated,

  sessionId: column.textOrNull,
  sessionNumber: column.generated,
  /** The cause of the handover that is pending. */
  handover: z.custom<HandoverCause>().nullable(),
  askedForNotes: column.flag,

  /** A `guest` works in a directory that is not its own: its parent's, else the project's. */
  workspace: z.enum(['project', 'worktree', 'guest']),
  /** The worktree's directory, once the node has named it. */
  worktree: column.textOrNull,
  branch: column.textOrNull,
  /** The branch or commit that its worktree starts from: what a person named, else what the checkout was on. */
  base: column.textOrNull,
  baseCommit: column.textOrNull,
  baseTree: column.textOrNull,
  contextFolder: column.text.default(DEFAULT_CONTEXT_FOLDER),

  /** It stays on its node unless a person moves it, as it is pinned or may have begun. */
  staysOnNode: column.flag,
  /** 1 on its first node, and one more after each move. */
  placement: column.generated,
  /** The node that its next handover takes it to. */
  moveTo: column.textOrNull,
  /** It has moved, and has no session on its new node yet. */
  arriving: column.flag,
  /** The node of its latest session. After a move, `nodeId` may be one that never got its files. */
  workedOn: column.textOrNull,

  resultCommit: column.textOrNull,
  /** Its changes passed `verify` or a review, and did not weaken them. */
  verified: column.flag,
  summary: column.textOrNull,
  /** Its session's account of the work. With a role, that is its report and its last message. */
  result: column.textOrNull,
  endedAt: column.textOrNull,
};

/** A run as the supervisor keeps it. `RunLookup.recordOf` makes the API's `Run` of it. */
export type StoredRun = RowOf<typeof RUN_COLUMNS>;

/** It only reads files that others may be changing, so no diff is its own. */
export function onlyVisits({ workspace, roleDefinition }: StoredRun): boolean {
  return workspace === 'guest' && isReadOnly(roleDefinition);
}

/** It has had no session, and gets none unless a person sends it a message. */
export function onlyChecks({ kind, sessionId }: StoredRun): boolean {
  return kind === 'checks_only' && sessionId === null;
}

/** Whether it can have changed files. A person's own done was all there when its run began. */
export function hasOwnDiff(run: StoredRun): boolean {
  return !cannotChangeFiles(run.roleDefinition) && !onlyVisits(run) && !onlyChecks(run);
}

/** What it is to its parent. */
export function dutyOf({ kind, parentId }: StoredRun): Duty | null {
  return parentId === null ? null : (Duty.safeParse(kind).data ?? null);
}

/** The parent that deals with a run's outcome in place of a person. */
export function returnsTo({ parentId, kind }: StoredRun): string | undefined {
  return kind === 'conversation' ? undefined : (parentId ?? undefined);
}

/** It has a session, and its files, on its node. */
export function isUnderWay({ sessionId, arriving }: StoredRun): boolean {
  return sessionId !== null && !arriving;
}

export function sessionIdOf({ id, sessionId }: StoredRun): string {
  if (sessionId === null) throw new HalError('internal', `Run ${id} has no session.`);
  return sessionId;
}
