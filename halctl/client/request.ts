import type { Input, Route } from '../../protocol/commands/index.js';
import { type ApiRequest, requestFor, findUnsafePathArgument } from '../../protocol/http/request.js';
import { usageError } from '../errors.js';

export type { ApiRequest };

export function buildRequest(route: Pick<Route, 'method' | 'path'>, input: Input): ApiRequest {
  const name = findUnsafePathArgument(route, input);
  if (name === undefined) return requestFor(route, input);
  throw usageError(
    `${name.toUpperCase()} cannot be "${String(input[name])}".`,
    'Give a name or an id, not a path.',
  );
}
