import * as z from 'zod';
import { setAwakeTimeout } from '../../../../platform/awake-clock.js';
import { CALL_TIMEOUT_MS, noResponse, parseResponse } from '../responses.js';
import { authorizationOf, type RunningOpencode } from '../version-adapter.js';

type Query = Record<string, string>;

interface Options {
  query?: Query;
  body?: unknown;
  timeoutMs?: number;
}

const PAGE_SIZE = 200;

export function inDirectory(directory: string): Options {
  return { query: { 'location[directory]': directory } };
}

export function sessionPath(id: string, ...rest: string[]): string {
  return ['/session', ...[id, ...rest].map(encodeURIComponent)].join('/');
}

/**
 * The HTTP client for one opencode 2 process: adds timeouts, validates responses, and throws `HalError`. The official
 * client would add the Effect runtime to the bundle, for a dozen plain routes.
 */
export class OpencodeApi {
  constructor(readonly process: RunningOpencode) {}

  async get<Value>(schema: z.ZodType<Value>, path: string, options: Options = {}): Promise<Value> {
    const { status, body } = await this.send('GET', path, options);
    return parseResponse(z.object({ data: schema }), status, body).data;
  }

  async getIfPresent<Value>(schema: z.ZodType<Value>, path: string): Promise<Value | undefined> {
    const { status, body } = await this.send('GET', path, {});
    return status === 404 ? undefined : parseResponse(z.object({ data: schema }), status, body).data;
  }

  async getAll<Item>(item: z.ZodType<Item>, path: string, first: Query): Promise<Item[]> {
    const Page = z.object({ data: z.array(item), cursor: z.object({ next: z.string().nullish() }) });
    const items: Item[] = [];
    for (let query = first; ;) {
      const { status, body } = await this.send('GET', path, {
        query: { ...query, limit: String(PAGE_SIZE) },
      });
      const { data, cursor } = parseResponse(Page, status, body);
      items.push(...data);
      if (data.length < PAGE_SIZE || !cursor.next) return items;
      query = { cursor: cursor.next };
    }
  }

  /** Returns false if the status is one of `tolerated`. */
  async change(
    method: 'POST' | 'DELETE',
    path: string,
    options: Options = {},
    tolerated: number[] = [],
  ): Promise<boolean> {
    const { status, body } = await this.send(method, path, options);
    if (tolerated.includes(status)) return false;
    parseResponse(z.unknown(), status, body);
    return true;
  }

  async openEvents(): Promise<Response> {
    return fetch(`${this.process.url}/api/event`, { headers: authorizationOf(this.process) });
  }

  private async send(
    method: string,
    path: string,
    { query = {}, body, timeoutMs = CALL_TIMEOUT_MS }: Options,
  ): Promise<{ status: number; body: unknown }> {
    const limit = new AbortController();
    const cancelTimer = setAwakeTimeout(() => limit.abort(), timeoutMs);
    try {
      const response = await fetch(
        `${this.process.url}/api${path}?${new URLSearchParams(query).toString()}`,
        {
          method,
          headers: { ...authorizationOf(this.process), 'content-type': 'application/json' },
          ...(body !== undefined && { body: JSON.stringify(body) }),
          signal: limit.signal,
        },
      );
      const isJson = response.headers.get('content-type')?.includes('json');
      return { status: response.status, body: await (isJson ? response.json() : response.text()) };
    } catch {
      throw noResponse();
    } finally {
      cancelTimer();
    }
  }
}
