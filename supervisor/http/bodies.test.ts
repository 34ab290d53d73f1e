import { expect, test } from '@jest/globals';
import Fastify from 'fastify';
import { readBodiesAsJson } from './bodies.js';

const TEXT = '\ufeff{ "goal": "파서" }\r\n';

test.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-16LE', Buffer.from(TEXT, 'utf16le')],
  ['UTF-16BE', Buffer.from(TEXT, 'utf16le').swap16()],
])('a body may be a file in %s with a byte order mark', async (_, payload) => {
  const app = Fastify();
  readBodiesAsJson(app);
  app.all('/', async ({ body }) => body);

  for (const method of ['POST', 'PUT'] as const) {
    const reply = await app.inject({
      method,
      url: '/',
      headers: { 'content-type': 'application/json' },
      payload,
    });
    expect(reply.json()).toEqual({ goal: '파서' });
  }
});
