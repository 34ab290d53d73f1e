import type { Command, Input } from '../../../protocol/commands/index.js';
import { parametersOf } from '../../../protocol/arguments/parameters.js';
import type { FaultOptions } from '../../fakes/server.js';
import { until } from '../until.js';

/** The stranger is a member of the server, the workspace or the group, and is in no list. */
export type Who = 'admin' | 'operator' | 'stranger';

export interface Seen {
  id: string;
  text: string;
  /** By label, the button's id or its link. */
  buttons: Record<string, string>;
  /** The message that began its thread. */
  thread: string | undefined;
  channel: string;
  notifies: string[];
  /** Only for an answer to a command or a press, where the service has a deadline. */
  ackMs?: number;
}

/** A person at one of the three chats, so that one test can drive them all. */
export abstract class TestChat {
  abstract readonly name: string;
  abstract readonly fake: {
    rejected: unknown[];
    fail(fault: FaultOptions): () => void;
    close(): Promise<void>;
  };
  /** Matches the requests that post a message. */
  abstract readonly posting: string | RegExp;

  /** Its section of the supervisor's config. */
  abstract config(): Record<string, unknown>;
  /** What the bot has posted in channels and threads. */
  abstract messages(): Seen[];
  abstract give(command: Command, input?: Input, who?: Who): Promise<Seen>;
  abstract press(message: Seen, label: string, who?: Who): Promise<Seen>;
  abstract reply(root: Seen, text: string, who?: Who): Promise<unknown>;

  showing(pattern: RegExp) {
    return this.messages().filter(({ text }) => pattern.test(text));
  }

  shows(pattern: RegExp) {
    return until(
      `${pattern} on ${this.name}`,
      () => this.showing(pattern)[0],
      () => JSON.stringify([this.messages().slice(-8), this.fake.rejected], null, 1),
    );
  }
}

/** As a person types it, with no quotes around the free text. */
export function argumentsOf(command: Command, input: Input) {
  const words = parametersOf(command).flatMap(({ key, name, positional }) => {
    const value = input[key];
    if (value === undefined) return [];
    if (positional) return [value].flat().map(String);
    return value === true ? `--${name}` : `--${name} ${JSON.stringify(value)}`;
  });
  return words.join(' ');
}
