import { createParser } from 'eventsource-parser';
import { EVENT_STREAM_PATH } from '../../protocol/commands/index.js';
import {
  allowanceAsked,
  allowanceReturned,
  sessionUsage,
  toolExecuted,
} from '../../protocol/events/index.js';
import { requestFor } from '../../protocol/http/request.js';
import { Event } from '../../protocol/records/index.js';
import { send } from './client.js';

/** They come in floods. What they change is polled. */
export const ACTIVITY = [toolExecuted, sessionUsage, allowanceAsked, allowanceReturned]
  .map(({ type }) => type)
  .join(',');

/** The supervisor writes every 15 seconds. EventSource hides that, and so cannot tell a dead line. */
const SILENCE_MS = 40_000;
const RETRY_MS = { first: 250, longest: 3000 };

export interface Listener {
  opened(): void;
  received(event: Event): void;
  lost(error: unknown): void;
}

/** Keeps a connection to the event stream until the signal aborts. It does not replay what came between two. */
export async function follow(listener: Listener, stop: AbortSignal): Promise<void> {
  let delay = RETRY_MS.first;
  const opened = (): void => {
    delay = RETRY_MS.first;
    listener.opened();
  };

  while (!stop.aborted) {
    const error = await listen({ ...listener, opened }, stop).catch((cause: unknown) => cause);
    if (stop.aborted) return;
    listener.lost(error);
    await new Promise((resolve) => setTimeout(resolve, delay));
    delay = Math.min(delay * 2, RETRY_MS.longest);
  }
}

async function listen(listener: Listener, stop: AbortSignal): Promise<void> {
  const silence = new AbortController();
  const watch = (): number => window.setTimeout(() => silence.abort(), SILENCE_MS);
  const parser = createParser({ onEvent: ({ data }) => listener.received(Event.parse(JSON.parse(data))) });
  const request = requestFor({ method: 'GET', path: EVENT_STREAM_PATH }, { except: ACTIVITY });

  let watchdog = watch();
  try {
    const { body } = await send(request, AbortSignal.any([stop, silence.signal]));
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    listener.opened();
    for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
      clearTimeout(watchdog);
      watchdog = watch();
      parser.feed(chunk.value);
    }
  } finally {
    clearTimeout(watchdog);
    silence.abort();
  }
}
