import type { HookOptions } from '../plugin-runtime/session-hooks.js';
import type { Harness, HarnessEvent, SessionAddress } from '../port.js';
import type { CallProgress } from './wind-down.js';

export interface ServerAddress {
  url: string;
  password: string;
}

/** One process of opencode. */
export interface RunningOpencode extends ServerAddress {
  pid: number;
  instance: string;
  /** Aborts when the process ends. */
  gone: AbortSignal;
  /** Ends the process, so that `OpencodeServer` starts another. */
  replace(this: void): Promise<void>;
}

/** The `Harness` methods that one opencode process serves. */
export interface OpencodeConnection extends Pick<
  Harness,
  | 'create'
  | 'prompt'
  | 'inspect'
  | 'history'
  | 'asks'
  | 'answer'
  | 'listUserSessions'
  | 'release'
  | 'parentOf'
  | 'transcript'
  | 'todos'
> {
  /** Streams events until the process ends. */
  follow(listener: (event: HarnessEvent) => void): Promise<void>;
  /** Helps the turn's open model calls to their end, and says how far they are. It is called until they have settled. */
  windDown(session: SessionAddress, descendants: string[]): Promise<CallProgress>;
  /** For a version that tells a call's tokens only when its tools have ended. */
  endCommands?(sessionIds: string[]): Promise<void>;
  /** Throws `harness_restarting` if it gets no answer. */
  interrupt(session: SessionAddress): Promise<void>;
  /** As provider/model. */
  models(directory: string): Promise<string[]>;
}

/** All that differs between opencode's major versions. */
export interface VersionAdapter {
  versions: string;
  sessionMarker: string;
  /** Hal's plugin, as the build has bundled it. */
  pluginSource(): string;
  /** The key of opencode's config that lists plugins. */
  pluginKey: string;
  pluginEntry(file: string, options: HookOptions): unknown;
  /** The variables that give the server, and a person's terminal, the password. */
  credentials(password: string): Record<string, string>;
  /** What follows the binary in the script that attaches a terminal. It gets a directory and a session's id. */
  attachArguments(url: string): string;
  healthPath: string;
  connect(process: RunningOpencode): OpencodeConnection;
}

export function authorizationOf({ password }: ServerAddress): { authorization: string } {
  return { authorization: `Basic ${Buffer.from(`opencode:${password}`).toString('base64')}` };
}
