import type { Logger } from '../../platform/log.js';
import { backoffMs, pause } from '../../platform/waiting.js';
import type { ErrorCode } from '../../protocol/errors.js';
import { Connection, type LinkOptions } from './connection.js';

/** After a crash of the supervisor, runs stand still for up to the ceiling. */
const BACKOFF = { firstMs: 200, ceilingMs: 2000 };

/** Dialling again cannot mend these. */
const REFUSALS: ErrorCode[] = ['unauthorized', 'node_conflict'];

/** Keeps a connection to the hub. */
export class Link {
  private connection: Connection | undefined;

  constructor(
    private readonly options: LinkOptions,
    private readonly log: Logger,
  ) {}

  /** Reports a change in the node's health without waiting for the next heartbeat. */
  sendHeartbeat(): void {
    this.connection?.sendHeartbeat();
  }

  /**
   * Dials until the signal aborts. It rejects if the first connection is refused. A later refusal is only
   * logged, as giving up then would end sessions that are at work.
   */
  async run(signal: AbortSignal, onFirstWelcome: () => void): Promise<void> {
    signal.addEventListener('abort', () => this.connection?.sayGoodbye());
    let everWelcomed = false;
    let failures = 0;
    let lastComplaint = '';
    const complain = (complaint: string, explanation: string = complaint): void => {
      if (complaint !== lastComplaint) this.log.warn(explanation);
      lastComplaint = complaint;
    };

    while (!signal.aborted) {
      const onWelcome = (): void => {
        this.log.info(`Connected to ${this.options.url}.`);
        if (!everWelcomed) onFirstWelcome();
        everWelcomed = true;
        failures = 0;
        lastComplaint = '';
      };
      this.connection = new Connection(this.options, onWelcome, (problem) => complain(problem));

      const failure = await this.connection.closed;
      if (signal.aborted) return;
      if (!everWelcomed && REFUSALS.includes(failure.code)) throw failure;

      complain(failure.message, failure.explanation);
      await pause(backoffMs(failures++, BACKOFF), signal);
    }
  }
}
