import type { IncomingMessage } from 'node:http';

/** One request, up to the headers of its answer. Loading `fetch` would cost more than the request. */
export async function exchange(
  url: string,
  options: { method: string; headers: Record<string, string>; signal: AbortSignal },
  body: string | undefined,
): Promise<IncomingMessage> {
  const { request } = url.startsWith('https:') ? await import('node:https') : await import('node:http');
  return new Promise((resolve, reject) => {
    // Node.js would send the body of a DELETE without it.
    const headers = { ...options.headers, ...(body && { 'content-length': Buffer.byteLength(body) }) };
    // A connection of its own: one that was kept might be closed just as it is used again.
    request(url, { ...options, headers, agent: false }, resolve)
      .on('error', reject)
      .end(body);
  });
}
