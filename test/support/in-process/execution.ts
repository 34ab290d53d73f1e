import { HalError } from '../../../protocol/errors.js';
import { clock } from './clock.js';
import type { InProcessTemporal } from './temporal.js';
import { ActivityFailure, ApplicationFailure, ContinueAsNew, executions } from './workflow-api.js';

const RETRY_MS = 200;

/** As through Temporal's payload converter. */
const copy = (value: unknown) => (value === undefined ? undefined : JSON.parse(JSON.stringify(value)));

export interface TimelineRow {
  kind: 'activity' | 'local' | 'signal' | 'timer' | 'child';
  label: string;
}

/** One workflow, from its start to its end. */
export class Execution {
  status: 'running' | 'completed' | 'failed' | 'cancelled' | 'terminated' = 'running';
  details = '';
  result: unknown;
  readonly timeline: TimelineRow[] = [];
  readonly children: Execution[] = [];
  readonly ended: Promise<unknown>;
  onSignal = (_name: string, _payload: unknown) => {};
  private readonly waiters = new Set<() => void>();

  constructor(
    private readonly temporal: InProcessTemporal,
    readonly id: string,
    readonly type: string,
    readonly args: unknown[],
    readonly summary: string,
  ) {
    this.ended = executions.run(this, () => this.run(copy(args)));
    this.ended.catch(() => {});
  }

  /** Its rows as the Temporal UI shows them, with each child's own below it. */
  get rows(): string[] {
    const children = [...this.children];
    return this.timeline.flatMap(({ kind, label }) => {
      const row = kind === 'signal' ? `signal: ${label}` : label;
      return kind === 'child' ? [row, ...(children.shift()?.rows ?? []).map((own) => `  ${own}`)] : row;
    });
  }

  stop(how: 'cancelled' | 'terminated' | 'failed') {
    if (this.status === 'running') this.status = how;
    for (const child of this.children) child.stop('terminated');
  }

  signal(name: string, payload: unknown) {
    this.timeline.push({ kind: 'signal', label: name });
    this.onSignal(name, copy(payload));
    this.recheck();
  }

  async callActivity(kind: 'activity' | 'local', name: string, args: unknown[], summary = name) {
    this.timeline.push({ kind, label: kind === 'local' ? name : summary });
    for (;;) {
      await clock.nextTurn();
      await this.waitFor(() => this.temporal.isWorking);
      const { activities } = this.temporal;
      try {
        const result = copy(await activities[name](...copy(args)));
        if (activities === this.temporal.activities) return await this.resume(result);
      } catch (thrown) {
        const { code, explanation, retryable } = HalError.from(thrown);
        // What a supervisor was doing when it stopped is done again by the next.
        if (activities === this.temporal.activities && !retryable) {
          if (code === 'internal') this.temporal.bugs.push(thrown);
          await this.resume(undefined);
          throw new ActivityFailure(name, { cause: new ApplicationFailure(explanation, code) });
        }
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  waitFor(isMet: () => boolean, ms?: number, summary = '') {
    if (ms !== undefined) this.timeline.push({ kind: 'timer', label: summary });
    return new Promise<boolean>((resolve) => {
      const finish = (wasMet: boolean) => {
        this.waiters.delete(check);
        clearTimeout(timer);
        resolve(this.resume(wasMet));
      };
      const check = () => (isMet() ? finish(true) : undefined);
      const timer = ms === undefined ? undefined : setTimeout(() => finish(false), ms);
      this.waiters.add(check);
      check();
    });
  }

  executeChild({ name }, { workflowId, args, staticSummary }) {
    const child = this.temporal.execute(workflowId, name, args, staticSummary);
    this.timeline.push({ kind: 'child', label: staticSummary });
    this.children.push(child);
    return child.ended.then((result) => this.resume(result));
  }

  recheck() {
    void clock.nextTurn().then(() => [...this.waiters].forEach((check) => check()));
  }

  /** One that was stopped never goes on. */
  private resume<Value>(value: Value): Promise<Value> {
    clock.note();
    if (this.waiters.size > 0) this.recheck();
    return this.status === 'running' ? Promise.resolve(value) : new Promise(() => {});
  }

  private async run(args: unknown[]): Promise<unknown> {
    try {
      this.result = copy(await this.temporal.workflows[this.type](...args));
      this.status = 'completed';
      return this.result;
    } catch (error) {
      if (error instanceof ContinueAsNew) return this.run(copy(error.args));
      if (!(error instanceof ActivityFailure)) this.temporal.bugs.push(error);
      this.status = 'failed';
      throw error;
    }
  }
}
