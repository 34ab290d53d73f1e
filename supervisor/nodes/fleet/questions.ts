import { withTimeLimit } from '../../../platform/waiting.js';
import { HalError } from '../../../protocol/errors.js';
import type { RequestType } from '../../../protocol/requests/index.js';
import type { Hub } from '../hub/hub.js';
import type { NodeTable } from './table.js';

/** Repeatable requests for whose answer a person is waiting. */
export class NodeQuestions {
  constructor(
    private readonly hub: Pick<Hub, 'isConnected' | 'request'>,
    private readonly nodes: Pick<NodeTable, 'nameOf'>,
  ) {}

  async ask<Args, Result>(
    nodeId: string,
    type: RequestType<Args, Result>,
    args: Args,
    limitMs: number,
  ): Promise<Result> {
    const name = this.nodes.nameOf(nodeId);
    if (!this.hub.isConnected(nodeId))
      throw new HalError('node_offline', `Node ${name} is offline, and only it has the answer.`);

    // The same question joins the one that is under way, so that retries do not pile up on a slow node.
    const key = `${type.name}/${JSON.stringify(args)}`;
    return withTimeLimit(
      this.hub.request(nodeId, type, key, args),
      limitMs,
      () => new HalError('timeout', `Node ${name} did not answer within ${limitMs / 1000} seconds.`),
    );
  }
}
