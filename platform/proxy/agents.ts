// For clients that are built on `node:http`. The libraries are loaded only when there is a proxy to use.
import type { Agent } from 'node:http';
import { proxyFor } from './rules.js';

/** Undefined for a direct connection. */
export async function proxyAgentFor(address: string): Promise<Agent | undefined> {
  return proxyFor(address) && (await loadProxyAgents())(address);
}

/** Gives `proxyAgentFor` in a form for callers that cannot wait. */
export async function loadProxyAgents(): Promise<(address: string) => Agent | undefined> {
  const [{ HttpProxyAgent }, { HttpsProxyAgent }] = await Promise.all([
    import('http-proxy-agent'),
    import('https-proxy-agent'),
  ]);
  return (address) => {
    const proxy = proxyFor(address);
    // Many proxies allow tunnels only to port 443, so plain HTTP takes none.
    return proxy && (address.startsWith('http:') ? new HttpProxyAgent(proxy) : new HttpsProxyAgent(proxy));
  };
}
