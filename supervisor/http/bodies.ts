import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ConfigDocument } from '../../platform/config/document.js';
import { decodeText } from '../../platform/files.js';
import { HalError, messageOf } from '../../protocol/errors.js';
import { MAX_NESTING, nestsDeeperThan } from '../../protocol/input/nesting.js';

/** Whatever its Content-Type says: `curl -d` calls JSON a form. */
export function readBodiesAsJson(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, async ({ method }: FastifyRequest, bytes: Buffer) => {
    const body = decodeText(bytes);
    // A PUT carries a manifest, which is a file that people write, with comments.
    if (method === 'PUT') return ConfigDocument.parse('body', body).valuesOrThrow();

    const value = parseJson(body);
    if (nestsDeeperThan(MAX_NESTING, value))
      throw new HalError(
        'bad_request',
        `The body is nested more than ${MAX_NESTING} levels deep.`,
        'Flatten it.',
      );
    return value;
  });
}

function parseJson(body: string): unknown {
  try {
    return body.trim() === '' ? undefined : JSON.parse(body);
  } catch (error) {
    throw new HalError('bad_request', `The body is not JSON: ${messageOf(error)}.`);
  }
}
