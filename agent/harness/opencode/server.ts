import { awakeMs, timeoutSignal } from '../../../platform/awake-clock.js';
import type { Logger } from '../../../platform/log.js';
import { requirePort } from '../../../platform/ports.js';
import { endProcesses } from '../../../platform/processes.js';
import { type RunningServer, ServerProcess } from '../../../platform/server-process.js';
import { backoffMs, pause, pollFor } from '../../../platform/waiting.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import { adapterFor } from './binary.js';
import { fingerprintOf, type OpencodeSettings, planLaunch, ServerDetails } from './launch.js';
import {
  authorizationOf,
  type OpencodeConnection,
  type RunningOpencode,
  type ServerAddress,
  type VersionAdapter,
} from './version-adapter.js';

const RESTART_BACKOFF = { firstMs: 500, ceilingMs: 30_000 };
const STEADY_MS = 60_000;
const READY_WAIT_MS = 45_000;
const HEALTH_TIMEOUT_MS = 10_000;
const HEALTH_INTERVAL_MS = 2000;
const HEALTH_MISSES = 3;

export interface Attachment {
  process: RunningOpencode;
  connection: OpencodeConnection;
}

/** Keeps one `opencode serve` running. */
export class OpencodeServer {
  /** Of the latest process. */
  version: string | null = null;
  adapter: VersionAdapter | undefined;

  private readonly process: ServerProcess<ServerDetails>;
  private attachment: Attachment | undefined;
  private failure: HalError | undefined;

  constructor(
    private readonly settings: OpencodeSettings,
    private readonly log: Logger,
  ) {
    this.process = new ServerProcess(settings.folder, ServerDetails);
  }

  get problem(): string | undefined {
    return this.failure?.explanation;
  }

  trimOutput(): void {
    this.process.trimOutput();
  }

  async checkPort(): Promise<void> {
    const { port } = this.settings;
    if (port === null || this.process.find()) return;
    // An agent that crashed while opencode was starting has left one that holds the port.
    await this.process.stop();
    await requirePort(port, 'opencode_port');
  }

  /** Waits out a start or a restart. */
  async attached(): Promise<Attachment> {
    await pollFor(() => this.attachment ?? this.failure, { timeoutMs: READY_WAIT_MS });
    if (this.attachment) return this.attachment;
    throw this.failure ?? new HalError('harness_restarting', `${this.settings.name} is still starting.`);
  }

  async keepRunning(
    observer: { onAttached(attachment: Attachment): void; onHealth(): void },
    signal: AbortSignal,
  ): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      const startedAt = awakeMs();
      const server = await this.takeOverOrStart(signal);
      if (!signal.aborted) observer.onHealth();
      if (server) await this.serve(server, (attachment) => observer.onAttached(attachment), signal);

      await this.process.stop();
      if (awakeMs() - startedAt > STEADY_MS) failures = 0;
      await pause(backoffMs(failures, RESTART_BACKOFF), signal);
    }
  }

  private async serve(
    server: RunningServer<ServerDetails>,
    onAttached: (attachment: Attachment) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const { adapter } = this;
    if (!adapter) return;
    const gone = new AbortController();
    const process = {
      ...server.details,
      pid: server.process.pid,
      instance: `${server.process.pid} ${server.process.startedAt}`,
      gone: gone.signal,
      replace: (): Promise<void> => endProcesses([server.process]),
    };
    this.attachment = { process, connection: adapter.connect(process) };
    onAttached(this.attachment);
    void replaceIfHung(process, adapter);

    await this.process.ended(server, signal);
    this.attachment = undefined;
    gone.abort();
    if (!signal.aborted)
      this.log.warn(`${this.settings.name} has ended, or had to be ended. Starting it again.`);
  }

  private async takeOverOrStart(signal: AbortSignal): Promise<RunningServer<ServerDetails> | undefined> {
    try {
      const server = (await this.findRunning()) ?? (await this.replace(signal));
      this.failure = undefined;
      this.version = server.details.version;
      this.adapter = adapterFor(this.version);
      return server;
    } catch (error) {
      const why = sentence(oneLine(messageOf(error), 600));
      const hint = error instanceof HalError ? error.hint : undefined;
      const failure = new HalError('harness_failed', `${this.settings.name} cannot start: ${why}`, hint);
      if (!signal.aborted && failure.message !== this.failure?.message) this.log.error(failure.explanation);
      this.failure = failure;
      return undefined;
    }
  }

  /** Finds the opencode that a crashed agent left running. Taking it over lets its turns go on. */
  private async findRunning(): Promise<RunningServer<ServerDetails> | undefined> {
    const server = this.process.find();
    const adapter = server && adapterFor(server.details.version);
    if (!adapter || server.details.fingerprint !== fingerprintOf(this.settings, adapter)) return undefined;
    return (await isHealthy(server.details, adapter)) ? server : undefined;
  }

  private async replace(signal: AbortSignal): Promise<RunningServer<ServerDetails>> {
    await this.process.stop();
    return this.process.start(await planLaunch(this.settings), signal);
  }
}

/** Restarts a process that is alive but fails several health checks in a row. */
async function replaceIfHung(process: RunningOpencode, adapter: VersionAdapter): Promise<void> {
  for (let misses = 0; !process.gone.aborted; await pause(HEALTH_INTERVAL_MS, process.gone)) {
    misses = (await isHealthy(process, adapter)) ? 0 : misses + 1;
    if (misses >= HEALTH_MISSES) return process.replace();
  }
}

async function isHealthy(server: ServerAddress, { healthPath }: VersionAdapter): Promise<boolean> {
  try {
    const options = { headers: authorizationOf(server), signal: timeoutSignal(HEALTH_TIMEOUT_MS) };
    const response = await fetch(server.url + healthPath, options);
    await response.text();
    return response.ok;
  } catch {
    return false;
  }
}
