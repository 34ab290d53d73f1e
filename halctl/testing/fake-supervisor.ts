import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { API_PREFIX } from '../../protocol/commands/index.js';
import type { Event } from '../../protocol/records/index.js';

export interface Received {
  /** Such as `GET /runs?limit=5`. */
  line: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export type Reply = (response: ServerResponse) => void;

/** A loopback HTTP server that answers each route from a script, whose last reply repeats. */
export class FakeSupervisor {
  readonly received: Received[] = [];
  url = '';

  private readonly scripts = new Map<string, Reply[]>();
  private readonly server = createServer((request, response) => {
    void text(request).then((body) => {
      const line = `${request.method} ${request.url?.replace(API_PREFIX, '')}`;
      this.received.push({ line, headers: request.headers, body });
      this.nextReply(line.replace(/\?.*/, ''))(response);
    });
  });

  async listen(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${z.object({ port: z.number() }).parse(this.server.address()).port}`;
    return this;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  on(route: string, ...replies: Reply[]): void {
    this.scripts.set(route, replies);
  }

  lines(): string[] {
    return this.received.map(({ line }) => line);
  }

  private nextReply(route: string): Reply {
    const script = this.scripts.get(route) ?? [];
    return (script.length > 1 ? script.shift() : script[0]) ?? refuse(404, 'unknown_route');
  }
}

export function answer(body: unknown, status = 200): Reply {
  return (response) => response.writeHead(status).end(JSON.stringify(body));
}

export function refuse(status: number, code: string): Reply {
  return answer({ error: { code, message: 'The cause.', hint: 'The fix.' } }, status);
}

export const hangUp: Reply = (response) => response.destroy();

export const staySilent: Reply = () => {};

/** Sends the events, then stays open, ends as if the supervisor had stopped, or breaks as if it had been killed. */
export function stream(events: Event[], ending: 'open' | 'ended' | 'broken' = 'open'): Reply {
  const messages = events.map((event) => `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`);

  return (response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(`: hello\n\n${messages.join('')}`, () => {
      if (ending === 'ended') response.end();
      if (ending === 'broken') response.destroy();
    });
  };
}
