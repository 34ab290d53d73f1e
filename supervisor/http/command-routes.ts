import type { FastifyInstance } from 'fastify';
import * as z from 'zod';
import { CATALOGUE } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import type { Dispatcher } from '../core/index.js';
import type { Callers } from './callers.js';

const Fields = z.record(z.string(), z.unknown());

/** A blank query parameter or a JSON null means that the argument is not given. */
export function givenFields(fields: unknown, blank: '' | null): Record<string, unknown> {
  const parsed = Fields.safeParse(fields ?? {});
  if (!parsed.success) throw new HalError('bad_request', 'The body must be a JSON object.');
  return Object.fromEntries(Object.entries(parsed.data).filter(([, value]) => value !== blank));
}

export function addCommandRoutes(api: FastifyInstance, callers: Callers, dispatcher: Dispatcher): void {
  for (const command of CATALOGUE) {
    const { method, path, status } = command.route;
    api.route({
      method,
      url: path.replace(/\{(\w+\??)\}/g, ':$1'),
      async handler(request, reply) {
        const { headers, params, query, body } = request;
        const input = {
          ...givenFields({ ...Object(query) }, ''),
          ...givenFields(body, null),
          ...givenFields({ ...Object(params) }, ''),
        };
        const idempotencyKey = headers['idempotency-key']?.toString();
        const result = await dispatcher.dispatch(command, input, callers.actorOf(request), idempotencyKey);
        return reply.status(status).send(result);
      },
    });
  }
}
