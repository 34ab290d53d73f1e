import { addAbortSignal, type Readable } from 'node:stream';
import { createParser } from 'eventsource-parser';
import pRetry from 'p-retry';
import type { z } from 'zod';
import { pause } from '../../platform/waiting.js';
import {
  type Command,
  EVENT_STREAM_PATH,
  type EventFilter,
  type Input,
} from '../../protocol/commands/index.js';
import { Event } from '../../protocol/records/index.js';
import { CommandError } from '../errors.js';
import type { Terminal } from '../terminal/terminal.js';
import type { ApiResponse, Client } from './client.js';
import { buildRequest } from './request.js';

const MAX_RETRY_DELAY_MS = 2000;

/** A client for --wait and --follow, which keeps retrying while the supervisor restarts. */
export class ReconnectingClient {
  constructor(
    private readonly client: Client,
    private readonly terminal: Pick<Terminal, 'warn' | 'stdoutClosed'>,
  ) {}

  async query<Result>(command: Command<z.ZodObject, Result>, input: Input): Promise<ApiResponse<Result>> {
    return this.withRetries(() => this.client.call(command, input));
  }

  /** Yields each event once and in order, and 'connected' after every (re)connection, until stdout closes. */
  async *events(filter: EventFilter, after: number): AsyncGenerator<ApiResponse<Event> | 'connected'> {
    const { stdoutClosed } = this.terminal;
    let lastId = after;

    while (!stdoutClosed.aborted) {
      const body = await this.withRetries(() => this.connect(filter, lastId));
      // Stream errors are handled in `readMessages`.
      addAbortSignal(stdoutClosed, body).on('error', () => {});
      try {
        yield 'connected';
        for await (const message of readMessages(body)) {
          const event = this.client.decode(message, Event);
          if (event.result.id <= lastId) continue;
          lastId = event.result.id;
          yield event;
        }
      } finally {
        body.destroy();
      }
      await pause(this.client.timeouts.firstRetryMs, stdoutClosed);
    }
  }

  private async connect(filter: EventFilter, lastId: number): Promise<Readable> {
    const request = buildRequest({ method: 'GET', path: EVENT_STREAM_PATH }, { ...filter, after: lastId });
    const headers = { accept: 'text/event-stream', 'last-event-id': String(lastId) };
    return this.client.openStream({ ...request, headers });
  }

  private async withRetries<Value>(attempt: () => Promise<Value>): Promise<Value> {
    return pRetry(attempt, {
      retries: Infinity,
      minTimeout: this.client.timeouts.firstRetryMs,
      maxTimeout: MAX_RETRY_DELAY_MS,
      maxRetryTime: this.client.timeouts.maxOutageMs,
      shouldRetry: ({ error }) => CommandError.from(error).retryable,
      onFailedAttempt: ({ error, attemptNumber }) => {
        if (attemptNumber === 1 && CommandError.from(error).retryable) {
          this.terminal.warn(`${error.message} Trying again.`);
        }
      },
    });
  }
}

/** Yields the data of each server-sent event, until the stream ends or breaks. */
async function* readMessages(body: Readable): AsyncGenerator<string> {
  const received: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => received.push(data) });

  try {
    for await (const chunk of body.setEncoding('utf8')) {
      parser.feed(String(chunk));
      yield* received.splice(0);
    }
  } catch {
    // The caller reconnects.
  }
}
