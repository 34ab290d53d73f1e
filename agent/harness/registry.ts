import { join } from 'node:path';
import type { Logger } from '../../platform/log.js';
import { withDirectLoopback } from '../../platform/proxy/rules.js';
import type { AgentConfig } from '../../protocol/config/agent.js';
import { DEFAULT_HARNESS, type HarnessInfo, unknownHarness } from '../../protocol/harnesses.js';
import { AcpHarness } from './acp/harness.js';
import { OpencodeHarness } from './opencode/harness.js';
import { placeholderHarness } from './placeholder.js';
import type { Harness, HarnessEvent } from './port.js';

export interface RegistrySettings {
  config: Pick<AgentConfig, 'harnesses' | 'opencode_bin' | 'opencode_port'>;
  folder: string;
  endpointFile: string;
  env: NodeJS.ProcessEnv;
}

/** The node's harnesses, by name. Each has its own folder and processes, so that they fail independently. */
export class HarnessRegistry {
  private readonly all = new Map<string, Harness>();

  constructor({ config, folder, endpointFile, env }: RegistrySettings, log: Logger) {
    const builtIn = { opencode: config.opencode_bin ?? undefined, acp: undefined, mode: undefined, env: {} };
    for (const [name, entry] of Object.entries({ [DEFAULT_HARNESS]: builtIn, ...config.harnesses })) {
      const own = withDirectLoopback(entry.env, env);
      const common = { name, folder: join(folder, name), endpointFile, env: { ...env, ...own } };
      const port = name === DEFAULT_HARNESS ? config.opencode_port : null;
      const harness = entry.acp
        ? new AcpHarness({ ...common, command: entry.acp, mode: entry.mode ?? null }, log)
        : new OpencodeHarness({ ...common, binary: entry.opencode ?? null, port }, log);
      this.all.set(name, harness);
    }
  }

  get offers(): HarnessInfo[] {
    return [...this.all.values()].map(({ offer }) => offer);
  }

  /** For a stored session, whose harness may have been removed from the config. */
  getOrPlaceholder(name: string): Harness {
    return this.all.get(name) ?? placeholderHarness(name);
  }

  get(name: string): Harness {
    const harness = this.all.get(name);
    if (!harness) throw unknownHarness(name, 'this node', [...this.all.keys()]);
    return harness;
  }

  /** Whether Hal may have opened it through ACP. In opencode's store, such a session looks like a user's. */
  mayOwnSession(nativeId: string): boolean {
    return [...this.all.values()].some((harness) => harness.mayOwnSession?.(nativeId));
  }

  prune(): void {
    for (const harness of this.all.values()) harness.prune?.();
  }

  async prepare(): Promise<void> {
    for (const harness of this.all.values()) await harness.prepare();
  }

  async run(listener: (event: HarnessEvent, name: string) => void, signal: AbortSignal): Promise<void> {
    await Promise.all(
      [...this.all].map(([name, harness]) => harness.run((event) => listener(event, name), signal)),
    );
  }

  async release(directory: string): Promise<void> {
    await Promise.all([...this.all.values()].map((harness) => harness.release(directory)));
  }
}
