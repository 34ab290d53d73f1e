import { randomUUID } from 'node:crypto';
import { type Input, pathsOf, type Route } from '../../protocol/commands/index.js';
import { usageFailure } from '../failure.js';

export interface ApiRequest {
  method: Route['method'];
  /** Under API_PREFIX, with the query. */
  path: string;
  headers: Record<string, string>;
  body?: string;
}

export function buildRequest(route: Pick<Route, 'method' | 'path'>, input: Input): ApiRequest {
  const { method } = route;
  const optional = /\{(\w+)\?\}/.exec(route.path)?.[1];
  const path = pathsOf(route).at(optional !== undefined && input[optional] === undefined ? -1 : 0) ?? '';
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => pathSegment(name, input[name]));
  const rest = Object.entries(input).filter(
    ([name, value]) => value !== undefined && !path.includes(`{${name}}`),
  );

  if (method === 'GET') return { method, path: filled + queryString(rest), headers: {} };
  return {
    method,
    path: filled,
    // Every attempt sends the same key, so a retry after a lost answer acts only once.
    headers: { 'content-type': 'application/json', 'idempotency-key': randomUUID() },
    body: JSON.stringify(Object.fromEntries(rest)),
  };
}

function pathSegment(name: string, value: unknown): string {
  const text = String(value);
  // A URL resolves these even when they are escaped, which would call another route.
  if (text === '.' || text === '..') {
    throw usageFailure(`${name.toUpperCase()} cannot be "${text}".`, 'Give a name or an id, not a path.');
  }
  return encodeURIComponent(text);
}

function queryString(entries: [string, unknown][]): string {
  const query = new URLSearchParams();
  for (const [name, value] of entries) {
    for (const item of [value].flat()) query.append(name, String(item));
  }
  return query.size > 0 ? `?${query.toString()}` : '';
}
