import { EventEmitter, once } from 'node:events';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { packageFile } from '../../platform/paths.js';

const TASK_QUEUE = 'hop';

/** Runs `use` with a function that times one bare hop from a signal to an activity, on the fleet's own Temporal. */
export async function withHop<Value>(
  address: string,
  use: (timeHop: () => Promise<number>, client: Client) => Promise<Value>,
): Promise<Value> {
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  const arrivals = new EventEmitter();
  const [native, connection] = [
    await NativeConnection.connect({ address }),
    await Connection.connect({ address }),
  ];
  const worker = await Worker.create({
    connection: native,
    taskQueue: TASK_QUEUE,
    workflowsPath: packageFile('bench/fleet/hop-workflow.ts'),
    activities: { arrive: async () => arrivals.emit('arrived') },
  });

  const client = new Client({ connection });
  const workflow = await client.workflow.start('hop', { taskQueue: TASK_QUEUE, workflowId: 'hop' });
  async function timeHop(): Promise<number> {
    const startedAt = performance.now();
    const arrived = once(arrivals, 'arrived').then(() => performance.now());
    await workflow.signal('go');
    return (await arrived) - startedAt;
  }

  try {
    return await worker.runUntil(() => use(timeHop, client));
  } finally {
    await Promise.all([native.close(), connection.close()]);
  }
}
