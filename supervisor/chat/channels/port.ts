// The interface between a chat service and the supervisor. A chat parses input and draws messages, and decides nothing.
import type { Tone } from '../../../protocol/cards.js';
import type { Command, Input } from '../../../protocol/commands/index.js';
import type { ChatName } from '../../../protocol/config/channels.js';
import type { Suggestion } from '../../../protocol/arguments/suggestions.js';
import type { ChannelFailure } from './failure.js';

export type ChatButton = { label: string } & (
  | { id: string; style?: 'primary' | 'danger' | undefined }
  | { url: string }
);

/** One page of a card, which fits every chat. All of it is plain text, and any part may be empty. */
export interface ChatMessage {
  title: string;
  tone: Tone | undefined;
  text: string;
  code: string;
  fields: { label: string; value: string }[];
  buttons: ChatButton[];
}

export function textMessage(text: string): ChatMessage {
  return { title: '', tone: undefined, text, code: '', fields: [], buttons: [] };
}

/** The fields of an event that is about the whole fleet. */
export const NO_SUBJECT = { node: null, project: null, runId: null, sessionId: null };

export interface Place {
  channel: string;
  /** The id of the message that began the thread. */
  thread: string | null;
}

export interface Posted extends Place {
  id: string;
}

export interface PostOptions extends Place {
  /** An idempotency key, for a service that supports one. */
  key: string;
}

export interface Person {
  chat: ChatName;
  id: string;
  name: string | undefined;
  roles: string[];
  isServerAdmin: boolean;
  /** The channel in which they wrote. */
  channel: string;
}

export interface TypedReply {
  id: string;
  /** The id of the message that it replies to. */
  to: string | undefined;
  /** Where it was written, and so where it is answered. */
  thread: string | null;
  at: number;
  text: string;
}

/** Carries out people's commands and button presses. A refusal is returned as a message, and not thrown. */
export interface ChatCommands {
  readonly commands: Command[];
  perform(person: Person, command: Command, input: Input, key: string): Promise<ChatMessage>;
  performLine(person: Person, line: string, key: string): Promise<ChatMessage>;
  press(person: Person, buttonId: string): Promise<ChatMessage>;
  suggest(person: Person, command: Command, argument: string, typed: string): Promise<Suggestion[]>;
}

export interface ChatListener {
  handler: ChatCommands;
  /** Gives false if the reply is in no run's thread. */
  onReply: (person: Person, reply: TypedReply) => Promise<boolean>;
  /** Reports the connection's state: with no argument that it works, and else its problem. */
  onState: (problem?: ChannelFailure) => void;
  /** An answer to a person could not be given. */
  onError: (error: unknown) => void;
  /** The service has not taken the list of commands. */
  onMenuError: (error: unknown) => void;
  /** The next connection could not be opened ahead of time. The present one serves until it ends. */
  onRefreshError: (error: unknown) => void;
}

export interface Chat {
  /** Set if the chat is configured to send only, and says what commands would need. */
  readonly sendOnlyNotice?: string | undefined;
  post(posting: PostOptions, message: ChatMessage): Promise<Posted>;
  edit(posted: Posted, message: ChatMessage): Promise<void>;
  /** For a service on which a message is no thread until it is made one. */
  openThread?(posted: Posted, title: string): Promise<void>;
  /** Ends when the signal aborts or the connection is lost. After a loss, the caller aborts the signal to stop what is left, and calls again. */
  listen(listener: ChatListener, signal: AbortSignal): Promise<void>;
  explain(error: unknown): ChannelFailure;
}

/** What the rest of the supervisor knows about a chat service. Each service's folder exports one. */
export interface ChatDescriptor<Config> {
  /** Imports the service's library, so that only the configured ones are loaded. */
  open(config: Config): Promise<Chat>;
  /** What a person types before a command's name. */
  commandPrefix: string;
  /** For a service that restricts the names of commands. */
  spellCommand?: (name: string) => string;
  /** Anyone in the world can write to the bot, and not only the members of one server or workspace. */
  isPublic?: boolean;
  /** People have roles, which `operators` and `admins` may list, and the server has administrators. */
  hasRoles?: boolean;
}
