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
import { Event } from '../../protocol/records.js';
import { Failure } from '../failure.js';
import type { Terminal } from '../terminal/terminal.js';
import type { Answer, Client } from './client.js';
import { buildRequest } from './request.js';

const LONGEST_RETRY_MS = 2000;

/** A client for commands that keep watching: it waits out a restart of the supervisor. */
export class Watcher {
  constructor(
    private readonly client: Client,
    private readonly terminal: Pick<Terminal, 'warn' | 'closed'>,
  ) {}

  async query<Result>(command: Command<z.ZodObject, Result>, input: Input): Promise<Answer<Result>> {
    return this.patiently(() => this.client.call(command, input));
  }

  /** Each event after `after` once and in order, and `connected` for each connection, until the terminal closes. */
  async *events(filter: EventFilter, after: number): AsyncGenerator<Answer<Event> | 'connected'> {
    const { closed } = this.terminal;
    let lastId = after;

    while (!closed.aborted) {
      const body = await this.patiently(() => this.connect(filter, lastId));
      // A break is seen where the stream is read.
      addAbortSignal(closed, body).on('error', () => {});
      try {
        yield 'connected';
        for await (const message of messages(body)) {
          const event = this.client.decode(message, Event);
          if (event.result.id <= lastId) continue;
          lastId = event.result.id;
          yield event;
        }
      } finally {
        body.destroy();
      }
      await pause(this.client.timing.firstRetryMs, closed);
    }
  }

  private async connect(filter: EventFilter, lastId: number): Promise<Readable> {
    const request = buildRequest({ method: 'GET', path: EVENT_STREAM_PATH }, { ...filter, after: lastId });
    const headers = { accept: 'text/event-stream', 'last-event-id': String(lastId) };
    return this.client.open({ ...request, headers });
  }

  private async patiently<Value>(attempt: () => Promise<Value>): Promise<Value> {
    return pRetry(attempt, {
      retries: Infinity,
      minTimeout: this.client.timing.firstRetryMs,
      maxTimeout: LONGEST_RETRY_MS,
      maxRetryTime: this.client.timing.outageMs,
      shouldRetry: ({ error }) => Failure.from(error).retryable,
      onFailedAttempt: ({ error, attemptNumber }) => {
        if (attemptNumber === 1 && Failure.from(error).retryable) {
          this.terminal.warn(`${error.message} Trying again.`);
        }
      },
    });
  }
}

/** The data of each server-sent message, until the stream ends or breaks. */
async function* messages(body: Readable): AsyncGenerator<string> {
  const received: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => received.push(data) });

  try {
    for await (const chunk of body.setEncoding('utf8')) {
      parser.feed(String(chunk));
      yield* received.splice(0);
    }
  } catch {
    // The caller connects again.
  }
}
