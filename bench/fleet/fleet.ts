import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { freePort, LOOPBACK } from '../../platform/ports.js';
import { pause, pollFor } from '../../platform/waiting.js';
import { startCommand } from '../../protocol/commands/index.js';
import type { Run } from '../../protocol/records/index.js';
import { promptSession } from '../../protocol/requests/index.js';
import type { Context } from '../benchmark.js';
import type { Child } from '../support/child.js';
import type { HubAddress } from '../support/simulated-node.js';
import { call, configure, startSupervisor } from '../support/supervisor.js';
import { FleetNode } from './fleet-node.js';

export const NODES = 1000;
export const RUNS = 200;
export const EVENTS_A_SECOND = 2000;

const STARTS_AT_ONCE = 10;
const TICK_MS = 10;
const GIVE_UP_MS = 180_000;

const Probe = z.object({ data: z.object({ sentAt: z.number() }) });

/** A supervisor under the load of a thousand nodes, with a webhook for its routes. */
export class Fleet {
  /** In milliseconds, since they were last emptied. */
  readonly latencies: { acknowledgement: number[]; webhook: number[] } = { acknowledgement: [], webhook: [] };
  readonly nodes = Array.from(
    { length: NODES },
    (_, index) => new FleetNode(`node-${index}`, (ms) => this.latencies.acknowledgement.push(ms)),
  );
  /** The first nodes have one each. */
  readonly runs: { node: FleetNode; run: Run }[] = [];
  private readonly stopping = new AbortController();
  private readonly webhook = createServer((request, response) => {
    void json(request).then((body) => {
      const probe = Probe.safeParse(body).data;
      if (probe) this.latencies.webhook.push(performance.now() - probe.data.sentAt);
      response.end();
    });
  });
  private running: { supervisor: Child<HubAddress>; temporalPort: number } | undefined;
  private traffic: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: Context,
    private readonly temporalCli: string,
  ) {}

  get supervisor(): Child<HubAddress> {
    return this.started().supervisor;
  }

  get temporalAddress(): string {
    return `${LOOPBACK}:${this.started().temporalPort}`;
  }

  get backlog(): number {
    return this.nodes.reduce((sum, node) => sum + node.backlog, 0);
  }

  async start(): Promise<void> {
    const { folder } = this.context;
    const port = await freePort();
    await once(this.webhook.listen(port, LOOPBACK), 'listening');
    const temporalPort = await configure(folder, `http://${LOOPBACK}:${port}`);
    this.running = { supervisor: await startSupervisor(folder, this.temporalCli), temporalPort };

    for (const node of this.nodes) void node.stayConnected(this.supervisor.ready, this.stopping.signal);
    await this.until('every node', () => this.nodes.every(({ isOnline }) => isOnline));
    while (this.runs.length < RUNS) {
      const next = this.nodes.slice(this.runs.length, this.runs.length + STARTS_AT_ONCE);
      this.runs.push(
        ...(await Promise.all(next.map(async (node) => ({ node, run: await this.startRun(node) })))),
      );
    }
  }

  async startRun(node: FleetNode): Promise<Run> {
    const prompted = node.receives(promptSession.name);
    const run = await call(this.supervisor.ready, startCommand, {
      project: node.wire.project,
      goal: 'Work.',
    });
    await prompted;
    return run;
  }

  /** By the clock, so that a hub that falls behind gets no fewer events. */
  startTraffic(): void {
    const startedAt = performance.now();
    let sent = 0;
    this.traffic = setInterval(() => {
      const due = ((performance.now() - startedAt) / 1000) * EVENTS_A_SECOND;
      for (; sent < due; sent++) this.nodes[sent % NODES]?.work();
    }, TICK_MS);
  }

  stopTraffic(): void {
    clearInterval(this.traffic);
  }

  async restartSupervisor(downMs: number): Promise<void> {
    await this.supervisor.stop();
    await pause(downMs, this.context.signal);
    this.started().supervisor = await startSupervisor(this.context.folder, this.temporalCli);
  }

  async until(what: string, holds: () => boolean): Promise<void> {
    const { signal } = this.context;
    if (!(await pollFor(holds, { timeoutMs: GIVE_UP_MS, signal })))
      throw new Error(`Gave up waiting for ${what}.`);
  }

  async stop(): Promise<void> {
    this.stopTraffic();
    this.stopping.abort();
    await this.running?.supervisor.stop();
    this.webhook.close().closeAllConnections();
  }

  private started(): { supervisor: Child<HubAddress>; temporalPort: number } {
    if (!this.running) throw new Error('The fleet has not started.');
    return this.running;
  }
}
