import { timeoutSignal } from '../../platform/awake-clock.js';
import type { Logger } from '../../platform/log.js';
import { proxyAgentFor } from '../../platform/proxy/agents.js';
import { establishTrust, type TlsOptions } from '../../platform/supervisor-trust.js';
import { backoffMs, pause } from '../../platform/waiting.js';
import type { ErrorCode, HalError } from '../../protocol/errors.js';
import { HANDSHAKE_MS, HubConnection, type LinkOptions } from './connection.js';
import { linkFailure } from './failures.js';

/** The ceiling is low, as runs stand still until the agent reconnects. */
const BACKOFF = { firstMs: 200, ceilingMs: 2000 };

const FATAL_ERRORS: ErrorCode[] = ['unauthorized', 'node_conflict'];

/** Keeps a connection to the hub, reconnecting with backoff. */
export class HubLink {
  private connection: HubConnection | undefined;

  constructor(
    private readonly options: LinkOptions,
    private readonly log: Logger,
  ) {}

  /** Reports a change in the node's health without waiting for the next heartbeat. */
  sendHeartbeat(): void {
    this.connection?.sendHeartbeat();
  }

  /**
   * Reconnects until the signal aborts. Rejects if the first connection is refused. A later refusal is only logged, as
   * exiting would end working sessions.
   */
  async run(signal: AbortSignal, onFirstWelcome: () => void): Promise<void> {
    signal.addEventListener('abort', () => this.connection?.close());
    const { url, trust } = this.options;
    const agent = await proxyAgentFor(url);
    let everWelcomed = false;
    let failures = 0;
    let lastWarning = '';
    const warnOnce = (warning: string, explanation: string = warning): void => {
      if (warning !== lastWarning) this.log.warn(explanation);
      lastWarning = warning;
    };

    while (!signal.aborted) {
      const onWelcome = (): void => {
        this.log.info(`Connected to ${url}.`);
        if (!everWelcomed) onFirstWelcome();
        everWelcomed = true;
        failures = 0;
        lastWarning = '';
      };
      const connect = async (tls: TlsOptions): Promise<HalError> => {
        signal.throwIfAborted();
        this.connection = new HubConnection(this.options, { ...tls, agent }, onWelcome, (problem) =>
          warnOnce(problem),
        );
        return this.connection.closed;
      };

      const failure = await establishTrust(url, trust, AbortSignal.any([signal, timeoutSignal(HANDSHAKE_MS)]))
        .then(connect)
        .catch((error: unknown) => linkFailure(url, error));
      if (signal.aborted) return;
      if (!everWelcomed && FATAL_ERRORS.includes(failure.code)) throw failure;

      warnOnce(failure.message, failure.explanation);
      await pause(backoffMs(failures++, BACKOFF), signal);
    }
  }
}
