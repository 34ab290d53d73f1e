import { cpuTimeMs, findProcessesByEnv } from '../../../platform/processes.js';
import { ActivityClock } from '../../../platform/activity-clock.js';
import type { SessionClock } from '../../../protocol/requests/index.js';
import type { TurnError } from '../../../protocol/turns.js';
import type { Harness, HarnessEvent, SessionEvent, SessionState } from '../../harness/index.js';
import type { SessionRecord } from '../record.js';
import type { SessionReporter } from '../reporter.js';
import { LoopDetector } from './loops.js';

/** A handover comes sooner, so this applies only to subagents, or with handovers off. */
const COMPACTIONS_WITHOUT_WORK = 5;

/** Detects a busy session that makes no progress: it is silent, looping, or only compacting. */
export class LivenessMonitor {
  readonly pulse = new ActivityClock();

  private readonly loops = new LoopDetector();
  private readonly idleCompactions = new Map<string, number>();
  private isRetrying = false;

  constructor(
    private readonly record: SessionRecord,
    private readonly deps: {
      harness: Harness;
      reporter: SessionReporter;
      interrupt(error: TurnError): void;
    },
  ) {}

  onTurnBegan(): void {
    this.pulse.beat();
    this.loops.reset();
    this.idleCompactions.clear();
    this.isRetrying = false;
  }

  onOutput(): void {
    this.pulse.beat();
    if (this.isRetrying) this.deps.reporter.retrying(null);
    this.isRetrying = false;
  }

  onToolCall({ sessionId, signature, call }: Extract<SessionEvent, { kind: 'tool' }>): void {
    this.pulse.beat();
    this.idleCompactions.delete(sessionId);
    if (!this.loops.closesLoop(sessionId, signature)) return;
    this.deps.interrupt({
      cause: 'looping',
      message: `The call ${call.tool} (${call.title}) keeps giving the same result.`,
    });
  }

  onCompacted(sessionId: string): void {
    const count = (this.idleCompactions.get(sessionId) ?? 0) + 1;
    this.idleCompactions.set(sessionId, count);
    if (count < COMPACTIONS_WITHOUT_WORK) return;
    this.deps.interrupt({
      cause: 'context_overflow',
      message: 'The harness compacts again and again, and gets no work done.',
    });
  }

  onRetry({ error }: Extract<HarnessEvent, { kind: 'retry' }>): void {
    this.pulse.beat(error.retryAfterMs);
    this.isRetrying = true;
    this.deps.reporter.retrying(error);
  }

  async measure(root: SessionState): Promise<NonNullable<SessionClock['busy']>> {
    const { id, directory, descendants } = this.record;
    const children = await Promise.all(
      this.deps.reporter.busyChildIds.map((child) => this.deps.harness.inspect({ id: child, directory }, [])),
    );

    // Each busy child is a running tool of its parent, but is judged by what it does itself.
    const running = [root, ...children].flatMap(({ runningTools }) => runningTools);
    const toolRunning = running.length > children.length;
    if (toolRunning)
      this.pulse.recordCpuTime(
        cpuTimeMs(findProcessesByEnv(this.deps.harness.sessionMarker, [id, ...descendants])),
      );
    return { quietMs: this.pulse.quietMs, toolRunning };
  }
}
