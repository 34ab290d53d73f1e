import { ApplicationFailure, type Context } from '@temporalio/activity';
import {
  type ActivityInterceptors,
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} from '@temporalio/worker';
import type { Activities } from '../../activities/index.js';
import { aborted } from '../../platform/daemon.js';
import type { Logger } from '../../platform/log.js';
import { packageFile } from '../../platform/paths.js';
import { backoffMs, pause } from '../../platform/waiting.js';
import { HalError, messageOf } from '../../protocol/errors.js';
import { TASK_QUEUE } from '../../protocol/workflows.js';
import type { Endpoint } from './endpoint.js';

const HEARTBEAT_MS = 500;
const RECONNECT_BACKOFF = { firstMs: 200, ceilingMs: 3000 };

/** Runs the workflows and their activities until the signal aborts, and connects again whenever it has to. */
export async function runWorker(
  endpoint: Endpoint,
  activities: Partial<Activities>,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  installRuntime(log);
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      await workOnce(endpoint, activities, log, signal);
    } catch (error) {
      log.debug(`The Temporal worker has stopped: ${messageOf(error)}`);
      await pause(backoffMs(failures, RECONNECT_BACKOFF), signal);
    }
  }
}

async function workOnce(
  endpoint: Endpoint,
  activities: Partial<Activities>,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  const connection = await NativeConnection.connect(endpoint.connection);
  try {
    const worker = await Worker.create({
      connection,
      namespace: endpoint.namespace,
      taskQueue: TASK_QUEUE,
      workflowBundle: { codePath: packageFile('dist/workflow-bundle.js') },
      activities,
      interceptors: { activity: [(context) => interceptActivity(context, log)] },
      maxHeartbeatThrottleInterval: HEARTBEAT_MS,
      // How long a workflow waits for the cache of a worker that has died.
      stickyQueueScheduleToStartTimeout: '1s',
    });
    await worker.runUntil(aborted(signal));
  } finally {
    await connection.close();
  }
}

/** Beats an activity's heart while it runs, and tells Temporal by the error catalogue whether to retry it. */
function interceptActivity(context: Context, log: Logger): ActivityInterceptors {
  return {
    inbound: {
      async execute(input, next) {
        const heart = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
        try {
          return await next(input);
        } catch (thrown) {
          const { code, explanation, retryable } = HalError.from(thrown);
          if (code === 'internal')
            log.error({ err: thrown }, `The activity ${context.info.activityType} failed.`);
          // Its stack would show only this line, and the paths of this machine.
          throw Object.assign(
            ApplicationFailure.create({ type: code, message: explanation, nonRetryable: !retryable }),
            { stack: '' },
          );
        } finally {
          clearInterval(heart);
        }
      },
    },
  };
}

function installRuntime(log: Logger): void {
  Runtime.install({
    // The supervisor stops its parts in its own order.
    shutdownSignals: [],
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
    },
    // A refused activity is routine, and an outage has its alert. Only a broken workflow is news.
    logger: new DefaultLogger('WARN', ({ message, meta }) => {
      log[/^(Workflow failed|Failing workflow task)/.test(message) ? 'error' : 'debug'](
        { temporal: meta },
        message,
      );
    }),
  });
}
