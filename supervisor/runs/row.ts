import * as z from 'zod';
import type { Duty, RunState } from '../../protocol/records/index.js';
import { GateOutcome } from '../../protocol/records/gates.js';
import { isReadOnly, isInspectOnly, Role } from '../../protocol/roles/role.js';
import type { HandoverCause } from '../../protocol/workflows/index.js';

export const MIGRATIONS = [
  `CREATE TABLE runs (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, project TEXT NOT NULL,
     node_id TEXT NOT NULL REFERENCES nodes, goal TEXT, verify TEXT, harness TEXT NOT NULL, model TEXT, adopted_session_id TEXT,
     state TEXT NOT NULL DEFAULT 'queued', reason TEXT, detail TEXT, notice TEXT,
     phase TEXT NOT NULL DEFAULT 'working', backoff TEXT, session_id TEXT,
     session_number INTEGER NOT NULL DEFAULT 0, handover TEXT, asked_for_notes INTEGER NOT NULL DEFAULT 0,
     version INTEGER NOT NULL DEFAULT 1, epoch INTEGER NOT NULL DEFAULT 1, touches INTEGER NOT NULL DEFAULT 0,
     branch TEXT, base_commit TEXT, base_tree TEXT, result_commit TEXT, context_folder TEXT NOT NULL DEFAULT '.context',
     has_worktree INTEGER NOT NULL DEFAULT 0, worktree TEXT, plan_id TEXT, role TEXT, background TEXT,
     checks_only INTEGER NOT NULL DEFAULT 0, forced INTEGER NOT NULL DEFAULT 0, stays_on_node INTEGER NOT NULL DEFAULT 0,
     placement INTEGER NOT NULL DEFAULT 1, move_to TEXT, arriving INTEGER NOT NULL DEFAULT 0, carried TEXT,
     parent_id TEXT REFERENCES runs (id), duty TEXT, role_definition TEXT, is_guest INTEGER NOT NULL DEFAULT 0, lent TEXT, result TEXT,
     gates TEXT, gates_forced_by TEXT,
     worked_on TEXT, budget INTEGER, verified INTEGER NOT NULL DEFAULT 0, summary TEXT, created_at TEXT NOT NULL, ended_at TEXT);
   CREATE INDEX runs_by_project ON runs (project);
   CREATE INDEX top_runs_by_project ON runs (project) WHERE parent_id IS NULL;
   CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
   CREATE INDEX live_runs_by_node ON runs (node_id) WHERE ended_at IS NULL;
   CREATE INDEX movable_runs ON runs (position) WHERE ended_at IS NULL AND NOT stays_on_node;
   CREATE TABLE holds (
     run_id TEXT NOT NULL REFERENCES runs (id), source TEXT NOT NULL, state TEXT, reason TEXT NOT NULL,
     detail TEXT NOT NULL, PRIMARY KEY (run_id, source));
   CREATE TABLE messages (
     id INTEGER PRIMARY KEY, run_id TEXT NOT NULL REFERENCES runs (id), text TEXT, author TEXT, cause TEXT,
     delivered INTEGER NOT NULL DEFAULT 0);
   CREATE INDEX messages_by_run ON messages (run_id);`,
  `ALTER TABLE runs ADD COLUMN base TEXT;
   ALTER TABLE runs ADD COLUMN base_is_named INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE runs ADD COLUMN avoids_person INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE runs ADD COLUMN cautions TEXT NOT NULL DEFAULT '{}';`,
];

/** What a run's workflow is doing when nothing holds it. */
export type Phase = Extract<RunState, 'working' | 'verifying'>;

export interface RunRow {
  position: number;
  id: string;
  project: string;
  node_id: string;
  goal: string | null;
  verify: string | null;
  harness: string;
  model: string | null;
  adopted_session_id: string | null;
  state: RunState;
  reason: string | null;
  detail: string | null;
  notice: string | null;
  phase: Phase;
  /** What the run is waiting out, in a sentence. */
  backoff: string | null;
  session_id: string | null;
  session_number: number;
  /** The cause of the handover that is pending. */
  handover: HandoverCause | null;
  asked_for_notes: number;
  version: number;
  epoch: number;
  touches: number;
  branch: string | null;
  /** What its worktree starts from. Unless a person has named it, that is what the checkout was on at the start. */
  base: string | null;
  base_is_named: number;
  base_commit: string | null;
  base_tree: string | null;
  result_commit: string | null;
  context_folder: string;
  has_worktree: number;
  /** It takes a worktree after all, if it finds a person's uncommitted changes when it begins. */
  avoids_person: number;
  /** That worktree's directory, once the node has named it. */
  worktree: string | null;
  plan_id: string | null;
  parent_id: string | null;
  duty: Duty | null;
  role: string | null;
  /** The role as it was at admission, as JSON, so that no later edit of its file changes what the run may do. */
  role_definition: string | null;
  /** It works in a directory that is not its own: its parent's, else the project's. */
  is_guest: number;
  /** The snapshot of its parent's files that was pushed for it, as JSON. */
  lent: string | null;
  /** Its session's account of the work. With a role, that is what it said last. */
  result: string | null;
  /** What each of its sessions is told after the first prompt, such as the milestones to build on. */
  background: string | null;
  checks_only: number;
  /** It begins from its node's files, even if they are behind the latest milestone. */
  forced: number;
  /** How its gates stood when they were last checked, as JSON. */
  gates: string | null;
  gates_forced_by: string | null;
  /** It stays on its node unless a person moves it, as it is pinned or may have begun. */
  stays_on_node: number;
  /** Counts its nodes from 1. */
  placement: number;
  /** The node that its next handover takes it to. */
  move_to: string | null;
  /** It has moved, and has no session on its new node yet. */
  arriving: number;
  /** The snapshot of its last move, as JSON. */
  carried: string | null;
  /** The node of its latest session. After a move, `node_id` may be one that never got its files. */
  worked_on: string | null;
  /** Its own limit in micro-dollars, with any raise. */
  budget: number | null;
  verified: number;
  /** Lists of sentences by their source, as JSON. */
  cautions: string;
  summary: string | null;
  created_at: string;
  ended_at: string | null;
}

type Setting =
  | 'verify'
  | 'model'
  | 'role'
  | 'role_definition'
  | 'parent_id'
  | 'duty'
  | 'lent'
  | 'base'
  | 'branch'
  | 'worktree'
  | 'background'
  | 'summary'
  | 'adopted_session_id'
  | 'plan_id'
  | 'gates_forced_by'
  | 'budget';
type Switch =
  | 'has_worktree'
  | 'base_is_named'
  | 'avoids_person'
  | 'is_guest'
  | 'checks_only'
  | 'forced'
  | 'stays_on_node';
export type NewRun = Pick<RunRow, 'id' | 'project' | 'node_id' | 'goal' | 'harness' | 'notice'> &
  Partial<Pick<RunRow, Setting | Switch>>;

export function roleOf({ role_definition }: Pick<RunRow, 'role_definition'>): Role | null {
  return role_definition === null ? null : Role.parse(JSON.parse(role_definition));
}

export function gatesOf({ gates }: RunRow): GateOutcome[] {
  return gates === null ? [] : GateOutcome.array().parse(JSON.parse(gates));
}

const Cautions = z.record(z.string(), z.array(z.string()));

export function cautionsOf({ cautions }: RunRow, source?: string): string[] {
  const bySource = Cautions.parse(JSON.parse(cautions));
  return source === undefined ? Object.values(bySource).flat() : (bySource[source] ?? []);
}

export function isInOwnDirectory(run: Partial<Pick<RunRow, 'has_worktree' | 'is_guest'>>): boolean {
  return !run.has_worktree && !run.is_guest;
}

/** It only reads files that others may be changing, so no diff is its own. */
export function onlyVisits(run: RunRow): boolean {
  return run.is_guest === 1 && isReadOnly(roleOf(run));
}

/** Whether it can have changed files. A person's own done was all there when its run began. */
export function hasOwnDiff(run: RunRow): boolean {
  return !isInspectOnly(roleOf(run)) && !onlyVisits(run) && !(run.checks_only && run.session_id === null);
}

/** The parent that deals with a run's outcome in place of a person. */
export function returnsTo({ parent_id, duty }: RunRow): string | undefined {
  return duty === 'conversation' ? undefined : (parent_id ?? undefined);
}

/** It has a session, and its files, on its node. */
export function isUnderWay({ session_id, arriving }: RunRow): boolean {
  return session_id !== null && !arriving;
}
