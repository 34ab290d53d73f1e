import type { Server } from 'node:net';
import * as z from 'zod';
import { ProcessIdentity } from '../../platform/processes.js';
import type { PathPolicy } from './rules.js';

/** The processes that keep a run's namespaces alive between its commands, and across restarts of the agent. */
export const Namespaces = z.object({
  processes: ProcessIdentity.nullable(),
  network: ProcessIdentity.nullable(),
});
export type Namespaces = z.infer<typeof Namespaces>;

export const NO_NAMESPACES: Namespaces = { processes: null, network: null };

export interface Confinement extends PathPolicy {
  /**
   * `command` sees the run's other commands, and may outlive its caller. A `helper` may have other rights, so it sees no other
   * process. A `harness` is a helper that confines its own commands further, and those are `nested`.
   */
  role: 'command' | 'helper' | 'harness' | 'nested';
  namespaces: Namespaces;
  isNetworkOpen: boolean;
}

/** What an operating system does for the Executor. */
export interface SandboxBackend {
  readonly kind: string;
  readonly replacesTmp: boolean;
  /** Starts those that are not alive. */
  openNamespaces(earlier: Namespaces, isNetworkOpen: boolean, env: NodeJS.ProcessEnv): Promise<Namespaces>;
  /** A line of shell that runs "$@". */
  commandLine(confinement: Confinement): string;
  /** Listens on the loopback address of a run whose network is not open. Undefined if that is the machine's, and the port is served. */
  listen(namespaces: Namespaces, port: number): Promise<Server | undefined>;
  /** The run's commands, with the memory that is each one's alone. */
  memoryOf(namespaces: Namespaces): { pid: number; name: string; bytes: number }[];
}
