import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { FastifyInstance } from 'fastify';
import { EVENT_STREAM_PATH, EventFilter } from '../../protocol/commands/index.js';
import type { Event } from '../../protocol/records/index.js';
import { type Actor, parseArguments } from '../core/index.js';
import type { Callers } from './callers.js';
import { givenFields } from './command-routes.js';

/** Proxies close a connection that stays silent. */
const KEEP_ALIVE_MS = 15_000;

/** Checks the filter at once, and then yields batches of events until the signal aborts. */
export type EventSource = (filter: EventFilter, actor: Actor, signal: AbortSignal) => AsyncIterable<Event[]>;

export function addEventStream(api: FastifyInstance, callers: Callers, source: EventSource): void {
  api.get(EVENT_STREAM_PATH, async (request, reply) => {
    const { headers, query } = request;
    const resumed = givenFields({ after: headers['last-event-id'] ?? '' }, '');
    const filter = parseArguments(EventFilter, { ...givenFields({ ...Object(query) }, ''), ...resumed });
    const closed = new AbortController();
    const batches = source(filter, callers.actorOf(request), closed.signal);

    const response = reply.hijack().raw;
    callers.closeWithAccess(request, response);
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache',
      'x-accel-buffering': 'no',
    });
    response.write(': connected\n\n');
    const keepAlive = setInterval(() => response.write(': alive\n\n'), KEEP_ALIVE_MS);
    response.on('close', () => {
      clearInterval(keepAlive);
      closed.abort();
    });

    // A follower leaves by closing the connection, which the pipeline reports as an error.
    await pipeline(Readable.from(asMessages(batches), { highWaterMark: 1 }), response).catch(() => {});
  });
}

async function* asMessages(batches: AsyncIterable<Event[]>): AsyncGenerator<string> {
  for await (const events of batches) {
    yield events.map((event) => `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  }
}
