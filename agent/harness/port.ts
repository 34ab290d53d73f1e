import type { ToolCall, Usage } from '../../protocol/events/index.js';
import type { HarnessInfo } from '../../protocol/harnesses.js';
import type { ToolUse } from '../../protocol/permissions/rules.js';
import type { Decision } from '../../protocol/requests/index.js';
import type { TranscriptEntry, TurnError } from '../../protocol/turns.js';
import type { ModelRates } from './model-rates.js';

/** The default `sessionMarker`. */
export const SESSION_MARKER = 'HAL_SESSION';

export interface SessionAddress {
  id: string;
  directory: string;
}

export interface SessionSettings {
  directory: string;
  title: string;
  model: string | null;
  /** Hal's tools and kinds of tool that neither the session nor its subagents are offered. */
  withheld: string[];
  /** AGENT.md and the role's instructions. */
  instructions: string[];
  variables: Record<string, string>;
}

/** Something that happened in a session. Its `key` is the same whether it is seen live or read back later. */
export type SessionEvent = { sessionId: string; key: string } & (
  | { kind: 'created'; parentId: string | null }
  /** With `hasOtherCalls` a turn's cost includes calls on other models, or ones whose tokens are not known. */
  | { kind: 'usage'; usage: Usage; calledAt: number; hasOtherCalls?: boolean | undefined }
  | { kind: 'tool'; call: ToolCall; signature: string; outputLength?: number | undefined }
  | { kind: 'compacted' }
);

export type UsageEvent = Extract<SessionEvent, { kind: 'usage' }>;

export type HarnessEvent =
  | SessionEvent
  | { kind: 'status'; sessionId: string; busy: boolean }
  | { kind: 'failure'; sessionId: string; error: TurnError }
  /** The harness will try a failed model call again by itself. */
  | { kind: 'retry'; sessionId: string; error: TurnError }
  /** The provider has refused a call, and what the harness would do about that cannot help. */
  | { kind: 'refusal'; sessionId: string; error: TurnError }
  /** The model or a tool has produced something. */
  | { kind: 'output'; sessionId: string }
  /** An ask was opened or closed. */
  | { kind: 'asks'; sessionId: string }
  /** The event stream connected or reconnected. Missed events have to be read from `history`. */
  | { kind: 'connected' }
  /** `offer` may have changed. */
  | { kind: 'health' };

/** The model's latest message. */
export interface AssistantMessage {
  id: string;
  text: string;
  /** `partial` is still being written, or was cut off. After `step` the model meant to go on. */
  end: 'partial' | 'step' | 'final' | 'aborted' | TurnError;
}

export interface Prompt {
  text: string;
  model: string | null;
}

export type PromptState = 'absent' | 'stored' | 'answered';

export interface SessionState {
  busy: boolean;
  answer: AssistantMessage | null;
  prompts: Map<string, PromptState>;
  recentEvents: SessionEvent[];
  /** The event keys that the running tool calls will have. */
  runningTools: string[];
  /** No tool has run since then. Only a harness that announces its tool calls may say so. */
  quietSince?: number | undefined;
  /** Identifies the harness process. A turn that began under another one was cut off. */
  instance: string;
}

export type HarnessAsk = { id: string; sessionId: string; detail: string } &
  /** `readsIn` has the folders outside the project, if all that the call wants is to read there. */
  (
    | { kind: 'permission'; callId: string; use: ToolUse; readsIn?: string[] | undefined }
    | { kind: 'question'; text: string; options: string[] }
  );

export interface Todo {
  text: string;
  done: boolean;
}

export interface ModelAvailability {
  /** The providers that the user is signed in to, or null if the harness does not say. */
  providers: string[] | null;
  missingModels: string[];
}

/** The coding program that the agent drives. Event numbering, the journal and process clean-up are the caller's job. */
export interface Harness {
  readonly offer: HarnessInfo;
  /** The variable that holds the session's id in every process that a session starts. */
  readonly sessionMarker: string;
  readonly rates: ModelRates;

  /** Called first. Throws on unusable settings, so that the agent fails at start-up. */
  prepare(): Promise<void>;

  /** Keeps the harness running and passes on its events. When the signal aborts, it ends the harness. */
  run(listener: (event: HarnessEvent) => void, signal: AbortSignal): Promise<void>;

  /** Creates the session for this key unless it exists, and returns its id. */
  create(key: string, settings: SessionSettings): Promise<string>;

  /** Resolves once the harness is acting on the prompt. Sending a key again leaves one copy. */
  prompt(key: string, session: SessionAddress, prompt: Prompt): Promise<void>;

  /** Sets the text that the model gets after each compaction. */
  anchor(session: SessionAddress, anchors: string): void;

  /** The session has ended, and will only be read from now on. */
  close(session: SessionAddress): void;

  /**
   * Ends the turn of a session and its descendants, in a way that still tells what their last calls have used. The caller
   * refuses their new tool and model calls meanwhile. A harness that does not answer is restarted.
   */
  interrupt(session: SessionAddress, descendants: string[]): Promise<void>;

  /** The open asks in a session's directory, whichever session they belong to. */
  asks(session: SessionAddress): Promise<HarnessAsk[]>;

  answer(session: SessionAddress, askId: string, decision: Decision): Promise<void>;

  inspect(session: SessionAddress, promptKeys: string[]): Promise<SessionState>;

  /** All events of a session and its descendants, a parent's before its children's. */
  history(session: SessionAddress): Promise<SessionEvent[]>;

  /** For a harness that tells of a subagent's model call only once it has ended: one is about to begin. */
  onSubagentCall?(session: SessionAddress): void;

  /** Whether this may be the native id of a Hal session, for a harness that shares another's session store. */
  mayOwnSession?(nativeId: string): boolean;

  /** For a harness whose sessions Hal itself keeps on disk: whether an open one's record is gone. */
  hasLost?(sessionId: string): boolean;

  /** Drops old records and output. */
  prune?(): void;

  /** The root sessions, in any directory, that Hal did not make and that were used since a time. */
  listUserSessions(since: number): Promise<(SessionAddress & { title: string; updatedAt: number })[]>;

  /** What a person on this machine types to join a session, if the harness allows that. */
  attachCommand(session: SessionAddress): string | null;

  /** Frees what the harness holds for a directory that no session will use again. Never throws. */
  release(directory: string): Promise<void>;

  checkModels(directory: string, wanted: string[]): Promise<ModelAvailability>;

  parentOf(sessionId: string): Promise<string | null>;

  transcript(session: SessionAddress): Promise<TranscriptEntry[]>;

  todos(session: SessionAddress): Promise<Todo[]>;
}
