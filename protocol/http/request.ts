import { type Input, pathsOf, type Route } from '../commands/definition.js';

export interface ApiRequest {
  method: Route['method'];
  /** Under API_PREFIX, with the query. */
  path: string;
  headers: Record<string, string>;
  body?: string;
}

type Endpoint = Pick<Route, 'method' | 'path'>;

/** The name of a path argument that is `.` or `..`, which a URL resolves even when escaped. */
export function findUnsafePathArgument({ path }: Endpoint, input: Input): string | undefined {
  return Object.keys(input).find(
    (name) => (input[name] === '.' || input[name] === '..') && path.replace('?}', '}').includes(`{${name}}`),
  );
}

/** Every request but a GET has an idempotency key, so resending it after a lost response is safe. */
export function requestFor(route: Endpoint, input: Input): ApiRequest {
  const { method } = route;
  const optional = /\{(\w+)\?\}/.exec(route.path)?.[1];
  const path = pathsOf(route).at(optional !== undefined && input[optional] === undefined ? -1 : 0) ?? '';
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(String(input[name])));
  const rest = Object.entries(input).filter(
    ([name, value]) => value !== undefined && !path.includes(`{${name}}`),
  );

  if (method === 'GET') return { method, path: filled + queryString(rest), headers: {} };
  return {
    method,
    path: filled,
    headers: { 'content-type': 'application/json', 'idempotency-key': randomKey() },
    body: JSON.stringify(Object.fromEntries(rest)),
  };
}

/** Browsers offer no `crypto.randomUUID` on a page served over plain HTTP. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

function queryString(entries: [string, unknown][]): string {
  const query = new URLSearchParams();
  for (const [name, value] of entries) {
    for (const item of [value].flat()) query.append(name, String(item));
  }
  return query.size > 0 ? `?${query.toString()}` : '';
}
