import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import { testPort } from '../ports.js';

/** Stands in for n8n and for a monitor. It keeps each body as it came, so that a signature can be checked. */
export async function startWebhook() {
  const port = await testPort();
  const taken: { path: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const hook = {
    url: `http://127.0.0.1:${port}`,
    /** What it answers. Only what it answers with 200 is kept. */
    status: 200,
    refused: 0,
    taken,
    posts: () => taken.filter(({ body }) => body !== '').map(({ body }) => JSON.parse(body)),
    close: () => server.close().closeAllConnections(),
  };
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      if (hook.status === 200) taken.push({ path: request.url ?? '', headers: request.headers, body });
      else hook.refused++;
      response.writeHead(hook.status).end('anything');
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return hook;
}
