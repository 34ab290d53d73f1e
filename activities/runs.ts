// The steps of a run and of its sessions. Each does nothing if the run has moved on from `fence`.
import type { SessionClock } from '../protocol/requests/index.js';
import type {
  FencingToken,
  HandoverCause,
  Hold,
  ResumeCause,
  RunHandle,
  RunView,
} from '../protocol/temporal/index.js';
import type { TurnError } from '../protocol/turns.js';

export interface RunActivities {
  readRun(handle: RunHandle): Promise<RunView>;
  showBackoff(fence: FencingToken, detail: string): Promise<void>;
  holdRun(fence: FencingToken, hold: Hold): Promise<void>;
  failRun(fence: FencingToken, reason: 'start_failed' | 'check_failed', detail: string): Promise<void>;
}

export interface CheckoutActivities {
  beginRun(fence: FencingToken): Promise<{ needsSetup: boolean }>;
  /** Gives whether it has ended, and throws if it has failed. */
  runSetup(fence: FencingToken): Promise<boolean>;
  /** Gives the pushed ref, or null if the run stays. */
  sendRun(fence: FencingToken): Promise<string | null>;
}

export interface SessionActivities {
  /** `number` counts the run's sessions from 1. Gives the session's id. */
  startSession(fence: FencingToken, number: number): Promise<string>;
  inspectSession(fence: FencingToken): Promise<SessionClock>;
  interruptSession(fence: FencingToken, how: { afterTool: boolean; error?: TurnError }): Promise<void>;
  /** These two give false if the session had moved on from the fence's turn, and was left alone. */
  resumeSession(fence: FencingToken, cause: ResumeCause, newModel: string | null): Promise<boolean>;
  sendFeedback(fence: FencingToken): Promise<boolean>;
  deliverMessage(fence: FencingToken, messageId: number): Promise<void>;
}

export interface HandoverActivities {
  beginHandover(fence: FencingToken, cause: HandoverCause): Promise<void>;
  callOffHandover(fence: FencingToken): Promise<void>;
  /** Gives the prompt's key, or null if the session is too broken to be asked. */
  askForNotes(fence: FencingToken): Promise<string | null>;
  stopSession(fence: FencingToken): Promise<void>;
  completeNotes(fence: FencingToken): Promise<{ added: boolean }>;
  /** `tree` holds the files after the old session's latest change, if it has made one. */
  snapshotHandover(fence: FencingToken): Promise<{ ref: string; tree: string | null }>;
}
