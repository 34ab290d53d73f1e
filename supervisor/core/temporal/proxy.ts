// Temporal's two connections, routed as `proxyFor` says. gRPC counts as HTTPS, with or without TLS.
import type { NativeConnectionOptions } from '@temporalio/worker';
import { proxyFor } from '../../../platform/proxy/rules.js';
import { HalError } from '../../../protocol/errors.js';

/** The channel's arguments that keep grpc-js from reading the proxy variables. */
export const GRPC_DIRECT = { 'grpc.enable_http_proxy': 0 };

export function temporalProxyFor(address: string): URL | undefined {
  const url = `https://${address}`;
  const proxy = URL.canParse(url) ? proxyFor(url) : undefined;
  if (proxy?.protocol !== 'https:') return proxy;
  throw new HalError(
    'bad_config',
    "Temporal's client cannot use an https:// proxy.",
    "Give https_proxy the proxy's http:// address, or list the host of temporal.address in no_proxy.",
  );
}

/** Gives the client's channel arguments. grpc-js takes a proxy only from the environment, where these two names come first. */
export function routeGrpc(proxy: URL | undefined): Record<string, number> {
  if (!proxy) return GRPC_DIRECT;
  Object.assign(process.env, { grpc_proxy: proxy.href, no_grpc_proxy: 'localhost' });
  return {};
}

/** The worker's native connection reads no variable. */
export function workerProxyOf({ hostname, port, username, password }: URL): NativeConnectionOptions['proxy'] {
  const login = { username: decodeURIComponent(username), password: decodeURIComponent(password) };
  return {
    type: 'http-connect',
    targetHost: `${hostname}:${port || 80}`,
    basicAuth: username ? login : undefined,
  };
}
