import { readFileSync } from 'node:fs';
import {
  Client,
  Connection,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowExecutionStatusName,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import { sha256 } from '../../../platform/hash.js';
import { packageFile } from '../../../platform/paths.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import {
  escapeMarkdown,
  SEARCH_ATTRIBUTES,
  type SignalPayload,
  TASK_QUEUE,
  WORKFLOW_TASK_TIMEOUT,
} from '../../../protocol/temporal/index.js';
import { type Endpoint, hideKey } from './endpoint.js';
import { hasSearchAttributes, prepareNamespace } from './namespace.js';
import { routeGrpc } from './proxy.js';
import { Retries } from './retries.js';
import { applySchedule, type Schedule } from './schedules.js';

export const WORKFLOW_BUNDLE = packageFile('dist/workflow-bundle.js');

const CALL_DEADLINE_MS = 5000;
const PAGE_SIZE = 1000;

/** With gRPC's defaults, a client needs many seconds to notice that the server is back. */
const QUICK_RECONNECT = { 'grpc.initial_reconnect_backoff_ms': 200, 'grpc.max_reconnect_backoff_ms': 1000 };

export type WorkflowEnd = 'completed' | 'failed' | 'cancelled' | 'terminated' | 'missing';

const ENDS: Partial<Record<WorkflowExecutionStatusName, WorkflowEnd>> = {
  COMPLETED: 'completed',
  FAILED: 'failed',
  TIMED_OUT: 'failed',
  CANCELLED: 'cancelled',
  TERMINATED: 'terminated',
};

export interface WorkflowStart {
  type: string;
  id: string;
  input: unknown;
  summary: string;
  attributes: Partial<Record<keyof typeof SEARCH_ATTRIBUTES, string>>;
}

/** Starts, signals and lists workflows. It connects when it is first used, so Temporal may be down at the start. */
export class WorkflowClient {
  /** Whether the last call to Temporal went through. */
  isReachable = false;
  /** Changes with the workflows' code. */
  readonly codeVersion = sha256(readFileSync(WORKFLOW_BUNDLE), 16);
  /** As of the last probe. A server that has lost its data has a new one. */
  namespaceId: string | undefined;
  private readonly connection: Connection;
  private readonly client: Client;
  private readonly retries = new Retries();
  private readonly schedules: Schedule[] = [];
  private prepared: Promise<boolean> | undefined;

  constructor(private readonly endpoint: Endpoint) {
    this.connection = Connection.lazy({
      ...endpoint.connection,
      channelArgs: { ...QUICK_RECONNECT, ...routeGrpc(endpoint.proxy) },
      interceptors: [makeGrpcRetryInterceptor(this.retries.options)],
      connectTimeout: CALL_DEADLINE_MS,
    });
    this.client = new Client({ connection: this.connection, namespace: endpoint.namespace });
  }

  urlOf(workflowId: string): string | null {
    const { uiUrl, namespace } = this.endpoint;
    const path = ['namespaces', namespace, 'workflows', workflowId].map(encodeURIComponent).join('/');
    return uiUrl && `${uiUrl.replace(/\/+$/, '')}/${path}`;
  }

  /** Declares periodic work. The next probe makes its Schedule, and makes it again if Temporal loses it. */
  schedule(schedule: Schedule): void {
    this.schedules.push(schedule);
  }

  /** Rejects if Temporal cannot be used. Resolves with whether the namespace has Hal's search attributes. */
  async probe(): Promise<boolean> {
    const { namespace } = this.endpoint;
    return this.call(async (hadAttributes) => {
      // An operator may have added them by now.
      const hasAttributes = hadAttributes || (await hasSearchAttributes(this.connection, namespace));
      const { namespaceInfo } = await this.connection.workflowService.describeNamespace({ namespace });
      if (hasAttributes !== hadAttributes) this.prepared = undefined;
      await this.applySchedules(namespaceInfo?.id ?? '');
      return hasAttributes;
    });
  }

  /** Ids are never reused. Gives false if that one was started before. */
  async start({ type, id, input, summary, attributes }: WorkflowStart): Promise<boolean> {
    const values = new Map(Object.entries(attributes));
    const typedSearchAttributes = Object.entries(SEARCH_ATTRIBUTES).flatMap(([field, name]) => {
      const value = values.get(field);
      return value === undefined ? [] : [{ key: defineSearchAttributeKey(name, 'KEYWORD'), value }];
    });

    return this.call(async (hasAttributes) => {
      return this.client.workflow
        .start(type, {
          taskQueue: TASK_QUEUE,
          workflowId: id,
          workflowIdReusePolicy: 'REJECT_DUPLICATE',
          workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
          args: [input],
          staticSummary: escapeMarkdown(summary),
          typedSearchAttributes: hasAttributes ? typedSearchAttributes : [],
        })
        .then(() => true, or(false, WorkflowExecutionAlreadyStartedError));
    });
  }

  /** Gives false if the workflow has ended, or is gone. */
  async signal(id: string, name: string, payload: SignalPayload): Promise<boolean> {
    return this.call(() =>
      this.client.workflow
        .getHandle(id)
        .signal(name, payload)
        .then(() => true, or(false, WorkflowNotFoundError)),
    );
  }

  async terminate(id: string, reason: string): Promise<void> {
    await this.call(() =>
      this.client.workflow.getHandle(id).terminate(reason).catch(or(undefined, WorkflowNotFoundError)),
    );
  }

  /** Undefined while it runs. */
  async endOf(id: string): Promise<WorkflowEnd | undefined> {
    return this.call(() =>
      this.client.workflow
        .getHandle(id)
        .describe()
        .then(({ status }) => ENDS[status.name], or('missing', WorkflowNotFoundError)),
    );
  }

  /** Both lists may lag behind by a moment. */
  async runningIds(): Promise<Set<string>> {
    return this.idsWhere(`ExecutionStatus = 'Running'`);
  }

  async idsStoppedSince(time: Date): Promise<Set<string>> {
    const stopped = `ExecutionStatus IN ('Failed', 'Canceled', 'Terminated', 'TimedOut')`;
    return this.idsWhere(`${stopped} AND CloseTime > '${time.toISOString()}'`);
  }

  async close(): Promise<void> {
    await this.retries.end();
    await this.connection.close();
  }

  private async applySchedules(namespaceId: string): Promise<void> {
    if (this.namespaceId === namespaceId) return;
    for (const schedule of this.schedules) await applySchedule(this.client, schedule);
    this.namespaceId = namespaceId;
  }

  private async idsWhere(query: string): Promise<Set<string>> {
    const request = { namespace: this.endpoint.namespace, query, pageSize: PAGE_SIZE };
    const ids = new Set<string>();
    let nextPageToken: Uint8Array | undefined;
    do {
      const page = await this.call(() =>
        this.connection.workflowService.listWorkflowExecutions({ ...request, nextPageToken }),
      );
      for (const { execution } of page.executions) ids.add(execution?.workflowId ?? '');
      ({ nextPageToken } = page);
    } while (nextPageToken.length > 0);
    return ids;
  }

  private async call<Result>(work: (hasAttributes: boolean) => Promise<Result>): Promise<Result> {
    try {
      this.prepared ??= this.withDeadline(() => prepareNamespace(this.connection, this.endpoint));
      const hasAttributes = await this.prepared;
      const result = await this.withDeadline(() => work(hasAttributes));
      this.isReachable = true;
      return result;
    } catch (error) {
      this.isReachable = false;
      // The server that comes back may be a new one, with none of Hal's settings.
      this.prepared = undefined;
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      const isRefused = isGrpcServiceError(cause) && cause.message.includes('INVALID_ARGUMENT');
      throw new HalError(
        isRefused ? 'internal' : 'temporal_unavailable',
        hideKey(messageOf(error), this.endpoint),
      );
    }
  }

  private async withDeadline<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.connection.withDeadline(Date.now() + CALL_DEADLINE_MS, work);
  }
}

/** Turns one class of error into a value. */
function or<const Value>(
  value: Value,
  expected: abstract new (...args: never[]) => Error,
): (error: unknown) => Value {
  return (error) => {
    if (error instanceof expected) return value;
    throw error;
  };
}
