// For `fetch`, and for clients that are built on undici.
import type { Dispatcher } from 'undici';
import { hasProxy, proxyFor } from './rules.js';

/** Undefined, and undici is not loaded, if no proxy is set. */
export async function proxyDispatcher(): Promise<Dispatcher | undefined> {
  if (!hasProxy()) return undefined;
  const { Agent, Pool, ProxyAgent } = await import('undici');
  return new Agent({
    factory(origin, options) {
      const proxy = proxyFor(origin);
      // Many proxies allow tunnels only to port 443, so plain HTTP takes none.
      return proxy ? new ProxyAgent({ uri: proxy.href, proxyTunnel: false }) : new Pool(origin, options);
    },
  });
}

/** Makes every `fetch` of this process obey the proxy variables. */
export async function useProxyForFetch(): Promise<void> {
  const dispatcher = await proxyDispatcher();
  if (dispatcher) (await import('undici')).setGlobalDispatcher(dispatcher);
}
