import { cpuTimeMs, findMarked } from '../../platform/processes.js';
import type { SessionClock } from '../../protocol/requests.js';
import type { TurnError } from '../../protocol/turns.js';
import {
  type Fact,
  type Harness,
  type HarnessEvent,
  type Inspection,
  SESSION_MARK,
} from '../harness/index.js';
import { LoopDetector } from './loops.js';
import { Pulse } from './pulse.js';
import type { SessionRecord } from './record.js';
import type { SessionReporter } from './reporter.js';

/** No retry mends these, and a harness would go on trying for a minute or more. */
const HOPELESS: TurnError['cause'][] = ['auth', 'quota'];

/** Tells a session that is at work from one that only looks busy. */
export class Vitals {
  readonly pulse = new Pulse();

  private readonly loops = new LoopDetector();
  private isRetrying = false;

  constructor(
    private readonly record: SessionRecord,
    private readonly ports: {
      harness: Harness;
      reporter: SessionReporter;
      interrupt(error: TurnError): void;
    },
  ) {}

  onTurnBegan(): void {
    this.pulse.beat();
    this.loops.reset();
    this.isRetrying = false;
  }

  onOutput(): void {
    this.pulse.beat();
    if (this.isRetrying) this.ports.reporter.retrying(null);
    this.isRetrying = false;
  }

  onToolCall({ sessionId, signature, call }: Extract<Fact, { kind: 'tool' }>): void {
    this.pulse.beat();
    if (!this.loops.closesLoop(sessionId, signature)) return;
    this.ports.interrupt({
      cause: 'looping',
      message: `The call ${call.tool} (${call.title}) keeps giving the same result.`,
    });
  }

  onRetry({ error }: Extract<HarnessEvent, { kind: 'retry' }>): void {
    if (HOPELESS.includes(error.cause)) return this.ports.interrupt(error);
    this.pulse.beat(error.retryAfterMs);
    this.isRetrying = true;
    this.ports.reporter.retrying(error);
  }

  async measure(root: Inspection): Promise<NonNullable<SessionClock['busy']>> {
    const { id, directory, descendants } = this.record;
    const children = await Promise.all(
      this.ports.reporter.busyChildIds.map((child) =>
        this.ports.harness.inspect({ id: child, directory }, []),
      ),
    );

    // Each busy child is a running tool of its parent, but is judged by what it does itself.
    const running = [root, ...children].flatMap(({ runningTools }) => runningTools);
    const toolRunning = running.length > children.length;
    if (toolRunning) this.pulse.readCpu(cpuTimeMs(findMarked(SESSION_MARK, [id, ...descendants])));
    return { quietMs: this.pulse.quietMs, toolRunning };
  }
}
