// What a chat is to the rest of the supervisor. It parses input and draws messages, and decides nothing.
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

export interface Place {
  channel: string;
  /** The id of the message that began the thread. */
  thread: string | null;
}

export interface Posted extends Place {
  id: string;
}

export interface Posting extends Place {
  /** The same for each try, for a service that can tell a repeat. */
  key: string;
}

export interface Person {
  chat: ChatName;
  id: string;
  name: string | undefined;
  roles: string[];
  isServerAdmin: boolean;
  /** Where they wrote. */
  channel: string;
}

export interface TypedReply {
  id: string;
  /** The message that it names, if any. */
  to: string | undefined;
  /** Where it was written, and so where it is answered. */
  thread: string | null;
  at: number;
  text: string;
}

/** Where a chat takes what people do. A refusal is a message like any other, so none of these rejects for one. */
export interface Desk {
  readonly commands: Command[];
  perform(person: Person, command: Command, input: Input, key: string): Promise<ChatMessage>;
  performLine(person: Person, line: string, key: string): Promise<ChatMessage>;
  press(person: Person, buttonId: string): Promise<ChatMessage>;
  suggest(person: Person, command: Command, argument: string, typed: string): Promise<Suggestion[]>;
}

export interface Listener {
  desk: Desk;
  /** Gives false if it is about no run. */
  onReply: (person: Person, reply: TypedReply) => Promise<boolean>;
  /** Whenever it is found that all arrives, or what keeps something from arriving. */
  onState: (problem?: ChannelFailure) => void;
  /** An answer to a person could not be given. */
  onError: (error: unknown) => void;
}

export interface Chat {
  post(posting: Posting, message: ChatMessage): Promise<Posted>;
  edit(posted: Posted, message: ChatMessage): Promise<void>;
  /** For a service on which a message is no thread until it is made one. */
  openThread?(posted: Posted, title: string): Promise<void>;
  /** Ends when the signal aborts or the connection is lost, and is then called again. */
  listen(listener: Listener, signal: AbortSignal): Promise<void>;
  explain(error: unknown): ChannelFailure;
}
