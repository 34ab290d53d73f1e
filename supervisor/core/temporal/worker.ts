import { inspect } from 'node:util';
import { ApplicationFailure, type Context } from '@temporalio/activity';
import {
  type ActivityInterceptors,
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} from '@temporalio/worker';
import type { Activities } from '../../../activities/index.js';
import { aborted } from '../../../platform/daemon.js';
import type { Logger } from '../../../platform/log.js';
import { backoffMs, pause, pollFor } from '../../../platform/waiting.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import { TASK_QUEUE } from '../../../protocol/temporal/index.js';
import { WORKFLOW_BUNDLE } from './client.js';
import { type Endpoint, hideKey } from './endpoint.js';
import { workerProxyOf } from './proxy.js';

const HEARTBEAT_MS = 500;
const RECONNECT_BACKOFF = { firstMs: 200, ceilingMs: 2000 };
const RETRY_GRACE_MS = 2 * RECONNECT_BACKOFF.ceilingMs;

/** Runs the workflows and their activities. It has its own connection, which can fail where the client's does not. */
export class TemporalWorker {
  private failure: string | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly activities: Partial<Activities>,
    private readonly log: Logger,
  ) {}

  /** Works until the signal aborts, and connects again whenever it has to. */
  async run(signal: AbortSignal): Promise<void> {
    installRuntime(this.endpoint, this.log);
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        await this.workOnce(signal);
      } catch (error) {
        this.failure = hideKey(messageOf(error), this.endpoint);
        this.log.debug(`The Temporal worker has stopped: ${this.failure}`);
        await pause(backoffMs(failures, RECONNECT_BACKOFF), signal);
      }
    }
  }

  /** Why the worker is not running. Waits for one more retry first, as the cause may just have been fixed. */
  async lastingFailure(signal: AbortSignal): Promise<string | undefined> {
    await pollFor(() => this.failure === undefined, { timeoutMs: RETRY_GRACE_MS, signal });
    return this.failure;
  }

  private async workOnce(signal: AbortSignal): Promise<void> {
    const { connection: options, proxy } = this.endpoint;
    const connection = await NativeConnection.connect({ ...options, proxy: proxy && workerProxyOf(proxy) });
    try {
      const worker = await Worker.create({
        connection,
        namespace: this.endpoint.namespace,
        taskQueue: TASK_QUEUE,
        workflowBundle: { codePath: WORKFLOW_BUNDLE },
        activities: this.activities,
        interceptors: { activity: [(context) => interceptActivity(context, this.log)] },
        maxHeartbeatThrottleInterval: HEARTBEAT_MS,
        // They share one thread. With more, those that replay after a restart time out together, again and again.
        maxConcurrentWorkflowTaskExecutions: 8,
        // How long a workflow waits for the cache of a worker that has died.
        stickyQueueScheduleToStartTimeout: '1s',
        // A Schedule's workflow that an upgrade has overtaken would else stay open, and block every later tick.
        workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
      });
      this.failure = undefined;
      await worker.runUntil(aborted(signal));
    } finally {
      await connection.close();
    }
  }
}

/** Sends heartbeats while an activity runs, and tells Temporal by the error catalogue whether to retry it. */
function interceptActivity(context: Context, log: Logger): ActivityInterceptors {
  return {
    inbound: {
      async execute(input, next) {
        const heartbeats = setInterval(() => context.info.isLocal || context.heartbeat(), HEARTBEAT_MS);
        try {
          return await next(input);
        } catch (thrown) {
          const { code, explanation, retryable } = HalError.from(thrown);
          if (code === 'internal')
            log.error(
              { err: thrown, workflowId: context.info.workflowExecution?.workflowId },
              `The activity ${context.info.activityType} failed.`,
            );
          // Its stack would show only this line, and the paths of this machine.
          throw Object.assign(
            ApplicationFailure.create({ type: code, message: explanation, nonRetryable: !retryable }),
            { stack: '' },
          );
        } finally {
          clearInterval(heartbeats);
        }
      },
    },
  };
}

function installRuntime(endpoint: Endpoint, log: Logger): void {
  Runtime.install({
    // The supervisor stops its parts in its own order.
    shutdownSignals: [],
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
    },
    // A refused activity is routine, and an outage has its alert. Only a failed workflow is logged as an error.
    logger: new DefaultLogger('WARN', ({ message, meta }) => {
      const level = /^(Workflow failed|Failing workflow task)/.test(message) ? 'error' : 'debug';
      if (!log.isLevelEnabled(level)) return;
      const details = inspect(meta, { breakLength: Infinity, maxStringLength: null });
      log[level]({ temporal: hideKey(details, endpoint) }, hideKey(message, endpoint));
    }),
  });
}
