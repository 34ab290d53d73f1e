import { createOpencodeClient, type OpencodeClient } from '@opencode-ai/sdk/v2/client';
import type { Logger } from '../../../platform/log.js';
import { requirePort } from '../../../platform/ports.js';
import { endProcesses } from '../../../platform/processes.js';
import { type RunningServer, ServerProcess } from '../../../platform/server-process.js';
import { backoffMs, pause, pollFor } from '../../../platform/waiting.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import { BrokenConfigs } from './broken-configs.js';
import { fingerprintOf, type OpencodeSettings, planLaunch, ServerDetails } from './launch.js';

const RESTART_BACKOFF = { firstMs: 500, ceilingMs: 30_000 };
const STEADY_MS = 60_000;
const READY_WAIT_MS = 45_000;
const HEALTH_TIMEOUT_MS = 10_000;
const HEALTH_INTERVAL_MS = 2000;
const HEALTH_MISSES = 3;

export interface Attachment {
  client: OpencodeClient;
  instance: string;
  /** Aborts when this process of opencode has ended. */
  gone: AbortSignal;
  /** Ends this process, so that another takes its place. */
  replace(): Promise<void>;
  brokenConfigs: BrokenConfigs;
}

/** Keeps one `opencode serve` running. */
export class OpencodeServer {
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
    throw this.failure ?? new HalError('harness_restarting', 'opencode is still starting.');
  }

  async keepRunning(
    observer: { onAttached(attachment: Attachment): void; onHealth(): void },
    signal: AbortSignal,
  ): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      const startedAt = performance.now();
      const server = await this.takeOverOrStart(signal);
      if (!signal.aborted) observer.onHealth();
      if (server) await this.serve(server, (attachment) => observer.onAttached(attachment), signal);

      await this.process.stop();
      if (performance.now() - startedAt > STEADY_MS) failures = 0;
      await pause(backoffMs(failures, RESTART_BACKOFF), signal);
    }
  }

  private async serve(
    server: RunningServer<ServerDetails>,
    onAttached: (attachment: Attachment) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const gone = new AbortController();
    const instance = `${server.process.pid} ${server.process.startedAt}`;
    const replace = (): Promise<void> => endProcesses([server.process]);
    this.attachment = {
      client: clientOf(server.details),
      instance,
      gone: gone.signal,
      replace,
      brokenConfigs: new BrokenConfigs(replace),
    };
    onAttached(this.attachment);
    void replaceIfHung(this.attachment);

    await this.process.ended(server, signal);
    this.attachment = undefined;
    gone.abort();
    if (!signal.aborted) this.log.warn('opencode has ended, or had to be ended. Starting it again.');
  }

  private async takeOverOrStart(signal: AbortSignal): Promise<RunningServer<ServerDetails> | undefined> {
    try {
      const server = (await this.survivor()) ?? (await this.replace(signal));
      this.failure = undefined;
      return server;
    } catch (error) {
      const why = sentence(oneLine(messageOf(error), 600));
      const hint = error instanceof HalError ? error.hint : undefined;
      const failure = new HalError('harness_failed', `opencode cannot start: ${why}`, hint);
      if (!signal.aborted && failure.message !== this.failure?.message) this.log.error(failure.explanation);
      this.failure = failure;
      return undefined;
    }
  }

  /** The opencode of an agent that crashed. Taking it over lets its turns go on. */
  private async survivor(): Promise<RunningServer<ServerDetails> | undefined> {
    const server = this.process.find();
    if (server?.details.fingerprint !== fingerprintOf(this.settings)) return undefined;
    return (await isHealthy(clientOf(server.details))) ? server : undefined;
  }

  private async replace(signal: AbortSignal): Promise<RunningServer<ServerDetails>> {
    await this.process.stop();
    return this.process.start(await planLaunch(this.settings), signal);
  }
}

/** A process can be alive and yet answer nothing. One slow answer on a busy machine is no proof of that. */
async function replaceIfHung(attachment: Attachment): Promise<void> {
  for (let misses = 0; !attachment.gone.aborted; await pause(HEALTH_INTERVAL_MS, attachment.gone)) {
    misses = (await isHealthy(attachment.client)) ? 0 : misses + 1;
    if (misses >= HEALTH_MISSES) return attachment.replace();
  }
}

function clientOf({ url, password }: ServerDetails): OpencodeClient {
  const authorization = `Basic ${Buffer.from(`opencode:${password}`).toString('base64')}`;
  return createOpencodeClient({ baseUrl: url, headers: { authorization } });
}

async function isHealthy(client: OpencodeClient): Promise<boolean> {
  const health = await client.global
    .health({ signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS) })
    .catch(() => undefined);
  return health?.data?.healthy === true;
}
