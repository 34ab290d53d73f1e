import type { IncomingMessage } from 'node:http';
import { proxyAgentFor } from '../../platform/proxy/agents.js';
import type { TlsOptions } from '../../platform/supervisor-trust.js';

/** Resolves when the response headers arrive. It avoids `fetch`, which takes longer to load than the request takes. */
export async function sendHttpRequest(
  url: string,
  options: { method: string; headers: Record<string, string>; signal: AbortSignal } & TlsOptions,
  body: string | undefined,
): Promise<IncomingMessage> {
  const { request } = url.startsWith('https:') ? await import('node:https') : await import('node:http');
  // No keep-alive: the server might close an idle connection just as it is reused.
  const agent = (await proxyAgentFor(url)) ?? false;
  return new Promise((resolve, reject) => {
    // Node.js sets no Content-Length for the body of a DELETE.
    const headers = { ...options.headers, ...(body && { 'content-length': Buffer.byteLength(body) }) };
    request(url, { ...options, headers, agent }, resolve)
      .on('error', reject)
      .end(body);
  });
}
