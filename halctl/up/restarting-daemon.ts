import { backoffMs, pause } from '../../platform/waiting.js';
import type { ReadyMessage } from '../../protocol/ipc.js';
import { CommandError } from '../errors.js';
import { DaemonProcess, type SpawnOptions } from './daemon-process.js';
import type { StackLog } from './stack-log.js';

export interface RestartPolicy {
  firstRestartMs: number;
  /** Between SIGTERM and SIGKILL. */
  graceMs: number;
}

const MAX_DELAY_MS = 30_000;

/** A process that stays up for this long resets the restart backoff. */
const STABLE_AFTER_MS = 60_000;

interface DaemonOptions {
  /** Called before each start, because the supervisor's address may have changed. */
  spawnOptions(): SpawnOptions;
  onReady?(message: ReadyMessage): void;
  log: StackLog;
  restartPolicy: RestartPolicy;
}

/** Restarts a daemon whenever it exits, from its first successful start until `stop`. */
export class RestartingDaemon {
  private readonly stopping = new AbortController();
  private child: DaemonProcess | undefined;
  private restartLoop: Promise<void> | undefined;

  constructor(private readonly options: DaemonOptions) {}

  /** Resolves when it is ready. A failed first start is not retried, because the user is there to read the error. */
  async start(): Promise<void> {
    this.restartLoop = this.restartOnExit(await this.spawn());
  }

  /** Stops the current process. The restart loop then starts one with fresh arguments. */
  async restart(): Promise<void> {
    await this.child?.stop(this.options.restartPolicy.graceMs);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.child?.stop(this.options.restartPolicy.graceMs);
    await this.restartLoop;
  }

  private async spawn(): Promise<DaemonProcess> {
    this.stopping.signal.throwIfAborted();
    const child = new DaemonProcess(this.options.spawnOptions(), this.options.log);
    this.child = child;

    const message = await child.ready();
    this.options.onReady?.(message);
    return child;
  }

  private async restartOnExit(first: DaemonProcess): Promise<void> {
    const { signal } = this.stopping;
    const { log, restartPolicy } = this.options;
    let child: DaemonProcess | undefined = first;

    for (let failures = 0; !signal.aborted; failures++) {
      if (child) {
        const since = performance.now();
        const exitReason = await child.ended;
        if (signal.aborted) return;

        if (performance.now() - since > STABLE_AFTER_MS) failures = 0;
        log.warn(`${child.name} ${exitReason}. Starting it again; its log is in ${log.file}.`);
      }
      const delay = backoffMs(failures, { firstMs: restartPolicy.firstRestartMs, ceilingMs: MAX_DELAY_MS });
      await pause(delay, signal);
      child = await this.respawn();
    }
  }

  private async respawn(): Promise<DaemonProcess | undefined> {
    try {
      return await this.spawn();
    } catch (error) {
      // The process is still running if it was `onReady` that threw.
      await this.restart();
      const { message, hint } = CommandError.from(error).body;
      if (!this.stopping.signal.aborted) this.options.log.warn(`${message}\n${hint}`);
      return undefined;
    }
  }
}
