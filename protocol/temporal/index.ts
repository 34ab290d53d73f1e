// What the supervisor and the workflows agree on. Workflow code imports this file, so it must stay
// deterministic and import only types.

import type { Run, RunState } from '../records/index.js';
import type { ErrorCause, Turn } from '../turns.js';
import type { Reason } from './reasons.js';

export * from './backoff.js';
export * from './checks.js';
export * from './dependencies.js';
export * from './graph.js';
export * from './plans.js';
export * from './provision.js';
export * from './reasons.js';
export * from './signals.js';

export const TASK_QUEUE = 'hal';

/** A killed worker is noticed only when this passes. */
export const WORKFLOW_TASK_TIMEOUT = '3s';

export const SEARCH_ATTRIBUTES = {
  project: 'HalProject',
  node: 'HalNode',
  run: 'HalRun',
  state: 'HalState',
} as const;

/** One generation of a top-level workflow other than a run's. */
export interface WorkflowHandle {
  key: string;
  generation: number;
}

/** A run as one generation of its workflow knows it. */
export interface RunHandle {
  runId: string;
  generation: number;
  /** The workflow that asks: the run's own or a child. It gets the run's signals from then on. */
  workflowId: string;
}

/** The view that a step was decided on. The step is refused if a brake or a person has overtaken it. */
export interface FencingToken extends RunHandle {
  epoch: number;
  operatorActions: number;
  turnId: string | null;
}

export interface Hold {
  /** The state that the run shows meanwhile; with null it keeps its own, or is `queued` before its first session. */
  state: 'paused' | 'waiting' | null;
  reason: Reason;
  detail: string;
}

/** Why Hal sends a message to a session that waits. */
export type WakeCause = 'job_finished' | 'delegation_ended' | 'unanswered';

/** The reason of a run that waits for runs below it. It is not stalled, and takes no slot. */
export const DELEGATING = 'delegating';

/** The reason of a run that waits for the end of a usage limit. It needs nobody, and takes no slot. */
export const USAGE_LIMIT = 'usage_limit';

/** Ends the detail of a run that waits for a person. */
export const STEERING_ADVICE = 'Steer it with `inject`, let it go on with `resume`, or end it with `kill`.';

export interface Policy {
  idle: { enabled: boolean; thresholdMs: number; maxRetries: number };
  error: { enabled: boolean; backoffMs: number; maxRetries: number };
  stall: { enabled: boolean; modelMs: number; toolMs: number };
  handover: {
    /** Null where the trigger is switched off. */
    atCompactions: number | null;
    atContextPercent: number | null;
    onTaskDone: boolean;
    maxWaitMs: number;
    /** How long the old session may be without activity while it writes its notes, and how long in all. */
    timeoutMs: number;
    longestMs: number;
  };
  checkRetries: number;
  maxPrompts: number;
  approvalTimeoutMs: number | null;
}

/** All that a run's workflows decide on. */
export interface RunView {
  version: number;
  state: RunState;
  node: string;
  /** The run is final, or a later generation of the workflow has it. */
  over: boolean;
  epoch: number;
  /** How often a person has resumed or steered the run. Each time resets its counters. */
  operatorActions: number;
  holds: Hold[];
  /** The round of gates that holds it, and when that is due. */
  gates: { round: number; names: string[]; dueAt: number } | null;
  outcome: Pick<Run, 'reason' | 'verified' | 'commit' | 'branch'>;
  baseTree: string | null;
  /** Its role cannot edit, so unchanged files say nothing of its progress. */
  readOnly: boolean;
  session: SessionView | null;
  /** A handover that has begun and not ended. */
  handover: { cause: HandoverCause; askedForNotes: boolean } | null;
  /** `leaving` until a handover has sent its files, then `arriving` until it has a session on its new node. */
  move: 'leaving' | 'arriving' | null;
  /** It only checks a `done` that a person wrote, and has no session. */
  checksOnly: boolean;
  /** The oldest message that the session has not got yet: a person's, or Hal's on the end of a job or a delegate. */
  message: { id: number; by: string | null } | null;
  /** A job that the session asked for is running, and its end will wake the session. */
  awaitsJob: boolean;
  /** The project's fallback_model, unless the run is on it already. */
  fallbackModel: string | null;
  /** It is on fallback_model for the time of a usage limit. It is `leaving` once that has ended. */
  limitFallback: 'using' | 'leaving' | null;
  policy: Policy;
}

export interface SessionView {
  id: string;
  /** The turn that ended last, or null while one is open. */
  turn: Turn | null;
  /** Counts the run's sessions from 1. */
  number: number;
  compactions: number;
  /** 0 while it is unknown. */
  contextPercent: number;
  ended: boolean;
}

/** Why Hal prompts a session to go on. */
export type ResumeCause = 'idle' | 'interrupted' | ErrorCause;

export type HandoverCause =
  | 'requested'
  | 'compaction'
  | 'context'
  | 'context_overflow'
  | 'bad_history'
  | 'task_done'
  | 'no_progress';

/**
 * Titles can hold a person's or a model's words. The Temporal UI shows them as Markdown on some pages, and as they are in the
 * timeline. So what Markdown leaves alone gets no backslash: a span of code, and an underscore inside a word.
 */
export function escapeMarkdown(text: string): string {
  return text.replace(/`[^`\n]+`|(?<=[a-z\d])_[a-z\d]|[\\`*_[\]<>#|~!]/gi, (match) =>
    match.length > 1 ? match : `\\${match}`,
  );
}
