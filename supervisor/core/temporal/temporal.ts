import { join } from 'node:path';
import type { Activities } from '../../../activities/index.js';
import type { Logger } from '../../../platform/log.js';
import { pause } from '../../../platform/waiting.js';
import type { SupervisorConfig } from '../../../protocol/config/supervisor.js';
import type { Alerts } from '../alerts/alerts.js';
import { EmbeddedTemporal } from './embedded.js';
import { embeddedEndpoint, type Endpoint, externalEndpoint } from './endpoint.js';
import { watchHealth } from './health.js';
import { TemporalWorker } from './worker.js';
import { WorkflowClient } from './client.js';

/** A worker cannot finish its shutdown while its server is away. */
const WORKER_SHUTDOWN_MS = 3000;

export interface TemporalOptions {
  config: Pick<SupervisorConfig, 'temporal' | 'retention_days'>;
  dataFolder: string;
  /** Whether a free port may stand in for one that is taken. */
  anyPort: boolean;
  log: Logger;
}

/** The supervisor's use of Temporal: the server if it is embedded, the client and the worker. */
export class Temporal {
  readonly workflows: WorkflowClient;

  private readonly stopping = new AbortController();
  private working: Promise<void> | undefined;

  private constructor(
    readonly endpoint: Endpoint,
    private readonly embedded: EmbeddedTemporal,
    private readonly log: Logger,
  ) {
    this.workflows = new WorkflowClient(endpoint);
  }

  /** An embedded server has to start. Another may be down: the supervisor then says so, and works without it. */
  static async open(
    { config, dataFolder, anyPort, log }: TemporalOptions,
    signal: AbortSignal,
  ): Promise<Temporal> {
    const { temporal, retention_days } = config;
    const embedded = new EmbeddedTemporal(join(dataFolder, 'temporal'), log);
    if (temporal.address !== null) {
      // A crashed supervisor may have left one, before its config named another.
      await embedded.stop();
      return new Temporal(externalEndpoint(temporal.address, temporal), embedded, log);
    }
    const details = await embedded.start(temporal, { anyPort }, signal);
    return new Temporal(embeddedEndpoint(details, temporal, retention_days), embedded, log);
  }

  serve(activities: Partial<Activities>, alerts: Alerts): void {
    const { endpoint, workflows, log } = this;
    const worker = new TemporalWorker(endpoint, activities, log);
    this.working = worker.run(this.stopping.signal);
    void watchHealth({ endpoint, workflows, worker, alerts, log }, this.stopping.signal);
  }

  async close(): Promise<void> {
    this.stopping.abort();
    await Promise.race([this.working, pause(WORKER_SHUTDOWN_MS)]);
    await this.workflows.close();
    await this.embedded.stop();
  }
}
