import { randomInt } from 'node:crypto';
import { Mutex } from 'async-mutex';
import * as z from 'zod';
import { isFree } from '../../platform/ports.js';
import { HalError } from '../../protocol/errors.js';
import type { ProjectSpecs } from '../environment/index.js';
import type { Projects } from '../repository/projects.js';
import { RecordFolder } from '../storage/record-folder.js';

export const PORTS_PER_RUN = 10;
/** Above the ports that development servers use by default, and below those that Hal's own servers get. */
const FIRST_PORT = 11_000;
const BLOCKS = 800;

const PortBlock = z.object({ runId: z.string(), port: z.number() });

interface RunRef {
  runId: string;
  project: string;
}

/** The variables of a run's sessions, jobs and hooks, with the ports that are the run's alone. */
export class RunEnvironments {
  private readonly records: RecordFolder<z.infer<typeof PortBlock>>;
  private readonly ports: Map<string, number>;
  private readonly choosing = new Mutex();

  constructor(
    folder: string,
    private readonly projects: Projects,
    private readonly specs: ProjectSpecs,
  ) {
    this.records = new RecordFolder(folder, PortBlock);
    this.ports = new Map(this.records.all().map(({ runId, port }) => [runId, port]));
  }

  /** The HAL_ variables. The project's own override them. */
  async variablesOf({ runId, project }: RunRef): Promise<Record<string, string>> {
    const port = await this.choosing.runExclusive(() => this.ports.get(runId) ?? this.reserve(runId));
    return { HAL_CHECKOUT: this.projects.directoryOf(project), HAL_RUN: runId, HAL_PORT: String(port) };
  }

  async environmentOf(run: RunRef, more: Record<string, string> = {}): Promise<NodeJS.ProcessEnv> {
    return this.specs.environmentOf(run.project, { ...(await this.variablesOf(run)), ...more });
  }

  release(runId: string): void {
    if (this.ports.delete(runId)) this.records.delete(runId);
  }

  /** Starts at a random block, as another agent on this machine may be choosing too. */
  private async reserve(runId: string): Promise<number> {
    const [taken, start] = [new Set(this.ports.values()), randomInt(BLOCKS)];
    for (let step = 0; step < BLOCKS; step++) {
      const port = FIRST_PORT + ((start + step) % BLOCKS) * PORTS_PER_RUN;
      if (taken.has(port)) continue;
      const free = await Promise.all(
        Array.from({ length: PORTS_PER_RUN }, (_, offset) => isFree(port + offset)),
      );
      if (free.includes(false)) continue;
      this.records.put(runId, { runId, port });
      this.ports.set(runId, port);
      return port;
    }
    throw new HalError(
      'port_in_use',
      'This node has no ports left for another run.',
      'End some of its runs.',
    );
  }
}
