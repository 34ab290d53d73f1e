// What every fake shares: a loopback HTTP server, a request log, fault injection and polling.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

type Headers = Record<string, string>;

export interface WaitOptions {
  timeoutMs?: number;
  /** Completes "Timed out waiting for ...". */
  what?: string;
}

export interface FaultOptions {
  status?: number | 'reset' | 'hang';
  times?: number;
  match?: string | RegExp;
  /** Seconds. */
  retryAfter?: number;
  afterCommit?: boolean;
  /** Slack only: the name of an `ok: false` error. */
  error?: string;
}

/** Thrown by a route to refuse a request with the service's own status and body. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly body: unknown,
    readonly headers: Headers = {},
  ) {
    super(typeof body === 'string' ? body : JSON.stringify(body));
  }
}

/** Lets a route choose a status or headers. Any other return value is sent as 200 JSON. */
export class Reply {
  constructor(
    readonly status: number,
    readonly body?: unknown,
    readonly headers: Headers = {},
  ) {}
}

/** Polls until `probe` returns something truthy, and resolves with that value. */
export async function waitFor(probe, { timeoutMs = 5000, what = 'the condition' }: WaitOptions = {}) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() >= deadline) throw new Error(`Timed out after ${timeoutMs} ms waiting for ${what}`);
    await sleep(10);
  }
}

/** Resolves once `count()` has stayed the same for `quietMs`, so follow-up replies are included. */
export async function settle(count: () => number, quietMs: number) {
  let before;
  do {
    before = count();
    await sleep(quietMs);
  } while (count() !== before);
}

/** Builds a message test from a substring, a RegExp or a predicate. */
export function matcher(wanted, textOf) {
  if (typeof wanted === 'function') return wanted;
  if (wanted instanceof RegExp) return (item) => textOf(item).search(wanted) >= 0;
  return (item) => textOf(item).includes(wanted ?? '');
}

/** Builds a test for a button's id: a string must equal it, a RegExp match it. */
export const idMatcher = (wanted: string | RegExp) => (id: string) =>
  typeof wanted === 'string' ? id === wanted : id.search(wanted) >= 0;

/** A form-encoded request carries each nested value as JSON text. */
export const parsed = (value) => (typeof value === 'string' ? JSON.parse(value) : value);

/** Length in Unicode code points; a missing value has length 0. */
export const lengthOf = (text) => Array.from(String(text ?? '')).length;

/** Reads a JSON, URL-encoded or multipart body into `{ body, files }`. */
async function readBody(incoming: IncomingMessage) {
  const chunks = [];
  for await (const chunk of incoming) chunks.push(chunk);
  const raw = Buffer.concat(chunks);
  const type = incoming.headers['content-type'] ?? '';
  if (raw.length === 0) return { body: {}, files: [] };
  if (type.includes('json')) return { body: JSON.parse(raw.toString()), files: [] };

  const form = await new Response(raw, { headers: { 'content-type': type } }).formData();
  const body = {};
  const files = [];
  for (const [field, value] of form) {
    if (typeof value === 'string') body[field] = value;
    else files.push({ field, name: value.name, size: value.size, text: await value.text() });
  }
  return { body, files };
}

function send(outgoing: ServerResponse, { status, body, headers }) {
  if (body === undefined) return outgoing.writeHead(status, headers).end();
  const isText = typeof body === 'string';
  outgoing.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
  return outgoing.end(isText ? body : JSON.stringify(body));
}

/**
 * Listens on a free loopback port.
 * `handle(request)` answers a request; `faultReply(fault, request)` words an injected failure.
 */
export async function serve({ handle, faultReply }) {
  const requests = [];
  const rejected = [];
  const faults = new Set();

  /**
   * Makes the next `times` requests whose "METHOD /path" contains or matches `match` fail.
   * `status` is an HTTP status, 'reset' (connection cut) or 'hang' (no answer).
   * With `afterCommit` the request takes effect and only its answer is lost.
   * Returns a function that withdraws the fault.
   */
  function fail({
    status = 500,
    times = 1,
    match = '',
    retryAfter = 1,
    afterCommit = false,
    ...extra
  }: FaultOptions = {}) {
    const matches = matcher(match, (request) => `${request.method} ${request.path}`);
    const fault = { status, times, matches, retryAfter, afterCommit, ...extra };
    faults.add(fault);
    return () => faults.delete(fault);
  }

  function takeFault(request) {
    const fault = [...faults].find((candidate) => candidate.times > 0 && candidate.matches(request));
    if (fault) fault.times -= 1;
    return fault;
  }

  async function answer(request) {
    try {
      const result = await handle(request);
      return result instanceof Reply ? result : new Reply(200, result);
    } catch (error) {
      const refusal = error instanceof Refusal ? error : new Refusal(500, `Fake error: ${error.stack}`);
      rejected.push({
        method: request.method,
        path: request.path,
        status: refusal.status,
        error: refusal.body,
      });
      return refusal;
    }
  }

  async function receive(incoming: IncomingMessage, outgoing: ServerResponse) {
    const { pathname: path, searchParams: query } = new URL(incoming.url, 'http://127.0.0.1');
    const request = { method: incoming.method, path, query, headers: incoming.headers, at: Date.now() };
    // A long poll reads `gone` to notice that its client has left.
    outgoing.once('close', () => Object.assign(request, { gone: true }));
    try {
      Object.assign(request, await readBody(incoming));
    } catch {
      rejected.push({ method: request.method, path, status: 400, error: 'Unreadable request body' });
      return send(outgoing, new Reply(400, 'Unreadable request body'));
    }
    requests.push(request);

    const fault = takeFault(request);
    if (fault?.afterCommit) await answer(request);
    if (fault?.status === 'hang') return undefined;
    if (fault?.status === 'reset') return incoming.socket.destroy();
    const reply = fault ? faultReply(fault, request) : await answer(request);
    request.status = reply.status;
    return send(outgoing, reply);
  }

  const server = createServer((incoming, outgoing) => void receive(incoming, outgoing));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () =>
    new Promise((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { server, url: `http://127.0.0.1:${server.address().port}`, close, requests, rejected, fail };
}

/** Finds the handler for a request in a table keyed like 'GET /channels/:id'. */
export function findRoute(routes, method, path) {
  const actual = path.split('/').map(decodeURIComponent);
  for (const [key, handler] of Object.entries(routes)) {
    const [routeMethod, pattern] = key.split(' ');
    const expected = pattern.split('/');
    if (routeMethod !== method || expected.length !== actual.length) continue;
    if (!expected.every((part, index) => part.startsWith(':') || part === actual[index])) continue;
    const params = expected.flatMap((part, index) =>
      part.startsWith(':') ? [[part.slice(1), actual[index]]] : [],
    );
    return { handler, params: Object.fromEntries(params) };
  }
  return undefined;
}
