import * as z from 'zod';
import { HalError } from '../../../protocol/errors.js';
import {
  endRun,
  leaveRun,
  pauseRun,
  requestKey,
  type RequestType,
} from '../../../protocol/requests/index.js';
import { type Capability, type CoreServices, on, type Post } from '../../core/index.js';
import type { NodeTable } from '../fleet/table.js';
import { nodeConnected, postedRequestRefused } from '../hooks.js';
import type { Hub } from './hub.js';

const Posted = z.object({ nodeId: z.string(), name: z.string(), key: z.string(), args: z.unknown() });

const BRAKES: RequestType<unknown, unknown>[] = [pauseRun, endRun, leaveRun];

/** Requests that no workflow waits for, such as brakes. A node that is away gets them first when it returns. */
export class PostedRequests implements Capability {
  readonly hookHandlers = [on(nodeConnected, (id) => this.deps.outbox.retryNow(destinationOf(id, '')))];
  private readonly enqueue: Post<z.infer<typeof Posted>>;

  constructor(private readonly deps: CoreServices & { hub: Hub; nodes: NodeTable }) {
    const { hub, outbox, nodes, hooks, log } = deps;
    this.enqueue = outbox.kind('node.request', Posted, async ({ nodeId, name, key, args }) => {
      const brake = BRAKES.find((type) => type.name === name);
      try {
        await hub.request(nodeId, brake ?? { name, args: z.unknown(), result: z.unknown() }, key, args);
      } catch (thrown) {
        const error = HalError.from(thrown);
        if (error.code === 'node_offline' && nodes.isRemoved(nodeId)) return;
        if (error.isTemporary) throw error;
        log.error({ nodeId, key }, `A node refused ${name}: ${error.explanation}`);
        hooks.call(postedRequestRefused, { name, args }, error);
      }
    });
  }

  /** Requests of one run arrive in order, and one run's never wait for another's. */
  post<Args>(
    to: { nodeId: string; runId: string },
    { name, brake }: RequestType<Args, unknown>,
    step: string,
    args: Args,
  ): void {
    const { nodeId, runId } = to;
    // An outdated agent takes nothing else, so its brakes must not wait behind the rest.
    const lane = brake && this.deps.nodes.get(nodeId)?.needsUpgrade ? `${runId}/brakes` : runId;
    this.enqueue(
      { nodeId, name, key: requestKey(runId, step), args },
      { destination: destinationOf(nodeId, lane) },
    );
  }
}

function destinationOf(nodeId: string, runId: string): string {
  return `node/${nodeId}/${runId}`;
}
