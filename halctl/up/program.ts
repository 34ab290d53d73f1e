import { backoffMs, pause } from '../../platform/waiting.js';
import type { LocalMessage } from '../../protocol/local.js';
import { Failure } from '../failure.js';
import { Child, type Launch } from './child.js';
import type { StackLog } from './stack-log.js';

export interface Patience {
  firstRestartMs: number;
  /** Between SIGTERM and SIGKILL. */
  graceMs: number;
}

const LONGEST_RESTART_MS = 30_000;

/** After so long, a program's next death does not count as one more in a row. */
const STEADY_MS = 60_000;

interface ProgramPlan {
  /** Asked before each start, as the supervisor's address may have changed since the last. */
  launch(): Launch;
  onReady?(message: LocalMessage): void;
  log: StackLog;
  patience: Patience;
}

/** Keeps a program running from its first successful start until `stop`. */
export class Program {
  private readonly stopping = new AbortController();
  private child: Child | undefined;
  private keeping: Promise<void> | undefined;

  constructor(private readonly plan: ProgramPlan) {}

  /** Resolves when it is ready. A first start that fails is not retried: a person is there to read why. */
  async start(): Promise<void> {
    this.keeping = this.keep(await this.spawn());
  }

  /** Ends the present process, so that one with fresh arguments takes its place. */
  async replace(): Promise<void> {
    await this.child?.stop(this.plan.patience.graceMs);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.child?.stop(this.plan.patience.graceMs);
    await this.keeping;
  }

  private async spawn(): Promise<Child> {
    this.stopping.signal.throwIfAborted();
    const child = new Child(this.plan.launch(), this.plan.log);
    this.child = child;

    const message = await child.ready();
    this.plan.onReady?.(message);
    return child;
  }

  private async keep(first: Child): Promise<void> {
    const { signal } = this.stopping;
    const { log, patience } = this.plan;
    let child: Child | undefined = first;

    for (let failures = 0; !signal.aborted; failures++) {
      if (child) {
        const since = performance.now();
        const how = await child.ended;
        if (signal.aborted) return;

        if (performance.now() - since > STEADY_MS) failures = 0;
        log.warn(`${child.name} ${how}. Starting it again; its log is in ${log.file}.`);
      }
      const delay = backoffMs(failures, { firstMs: patience.firstRestartMs, ceilingMs: LONGEST_RESTART_MS });
      await pause(delay, signal);
      child = await this.respawn();
    }
  }

  private async respawn(): Promise<Child | undefined> {
    try {
      return await this.spawn();
    } catch (error) {
      // It may be running, if what failed was `onReady`.
      await this.replace();
      const { message, hint } = Failure.from(error).body;
      if (!this.stopping.signal.aborted) this.plan.log.warn(`${message}\n${hint}`);
      return undefined;
    }
  }
}
