import {
  CancelledFailure,
  Client,
  Connection,
  makeGrpcRetryInterceptor,
  TerminatedFailure,
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import { backoffMs, pause } from '../../platform/waiting.js';
import { messageOf } from '../../protocol/errors.js';
import {
  escapeMarkdown,
  type News,
  SEARCH_ATTRIBUTES,
  TASK_QUEUE,
  WORKFLOW_TASK_TIMEOUT,
} from '../../protocol/workflows.js';
import { type Endpoint, hideKey } from './endpoint.js';
import { hasSearchAttributes, prepareNamespace } from './namespace.js';
import { Retries } from './retries.js';
import { applySchedule, type Schedule } from './schedules.js';

const CALL_DEADLINE_MS = 5000;
const WATCH_BACKOFF = { firstMs: 500, ceilingMs: 3000 };

/** With gRPC's defaults, a client needs many seconds to notice that the server is back. */
const QUICK_RECONNECT = { 'grpc.initial_reconnect_backoff_ms': 200, 'grpc.max_reconnect_backoff_ms': 1000 };

export type WorkflowEnd = 'completed' | 'failed' | 'cancelled' | 'terminated' | 'missing';

export interface WorkflowStart {
  type: string;
  id: string;
  input: unknown;
  summary: string;
  attributes: Partial<Record<keyof typeof SEARCH_ATTRIBUTES, string>>;
}

/** Starts, signals and watches workflows. It connects when it is first used, so Temporal may be down at the start. */
export class Workflows {
  /** Whether the last call to Temporal went through. */
  isReachable = false;
  private readonly connection: Connection;
  private readonly client: Client;
  private readonly closing = new AbortController();
  private readonly retries = new Retries();
  private readonly schedules: Schedule[] = [];
  private prepared: Promise<boolean> | undefined;
  /** The namespace in which the schedules were last made. A server that has lost its data has a new one. */
  private scheduledIn: string | undefined;

  constructor(private readonly endpoint: Endpoint) {
    this.connection = Connection.lazy({
      ...endpoint.connection,
      channelArgs: QUICK_RECONNECT,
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

  /** Ids are never reused, so a workflow that was started before counts as success. */
  async start({ type, id, input, summary, attributes }: WorkflowStart): Promise<void> {
    const values = new Map(Object.entries(attributes));
    const typedSearchAttributes = Object.entries(SEARCH_ATTRIBUTES).flatMap(([field, name]) => {
      const value = values.get(field);
      return value === undefined ? [] : [{ key: defineSearchAttributeKey(name, 'KEYWORD'), value }];
    });

    await this.call(async (hasAttributes) => {
      await this.client.workflow
        .start(type, {
          taskQueue: TASK_QUEUE,
          workflowId: id,
          workflowIdReusePolicy: 'REJECT_DUPLICATE',
          workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
          args: [input],
          staticSummary: escapeMarkdown(summary),
          typedSearchAttributes: hasAttributes ? typedSearchAttributes : [],
        })
        .catch(ignore(WorkflowExecutionAlreadyStartedError));
    });
  }

  /** A workflow that has ended or is gone needs no news. Whoever watches it deals with that. */
  async signal(id: string, name: string, news: News): Promise<void> {
    await this.call(() =>
      this.client.workflow.getHandle(id).signal(name, news).catch(ignore(WorkflowNotFoundError)),
    );
  }

  /** Waits through any outage until the workflow has ended. `onEnd` is called again if it throws. */
  async watch(id: string, onEnd: (end: WorkflowEnd) => void): Promise<void> {
    const { signal } = this.closing;
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const end = await this.endOf(id);
        if (!signal.aborted) onEnd(end);
        return;
      } catch {
        await pause(backoffMs(failures, WATCH_BACKOFF), signal);
      }
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.retries.end();
    await this.connection.close();
  }

  private async applySchedules(namespaceId: string): Promise<void> {
    if (this.scheduledIn === namespaceId) return;
    for (const schedule of this.schedules) await applySchedule(this.client, schedule);
    this.scheduledIn = namespaceId;
  }

  private async endOf(id: string): Promise<WorkflowEnd> {
    try {
      await this.client.workflow.getHandle(id).result();
      return 'completed';
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return 'missing';
      if (!(error instanceof WorkflowFailedError)) throw error;
      if (error.cause instanceof CancelledFailure) return 'cancelled';
      return error.cause instanceof TerminatedFailure ? 'terminated' : 'failed';
    }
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
      throw new Error(hideKey(messageOf(error), this.endpoint));
    }
  }

  private async withDeadline<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.connection.withDeadline(Date.now() + CALL_DEADLINE_MS, work);
  }
}

function ignore(expected: abstract new (...args: never[]) => Error): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof expected)) throw error;
  };
}
