// The address that the supervisor gives out in invites, in its installer and in links.
import type { ServerConfig } from '../../../protocol/config/supervisor.js';
import { isLoopback } from '../../../protocol/http/loopback.js';
import type { Actor } from './actor.js';
import type { OwnCertificate } from './own-certificate.js';

type Server = Pick<ServerConfig, 'port' | 'tls' | 'allow_plain_text' | 'trusted_proxies'>;
type Caller = Pick<Actor, 'origin' | 'isProxied'>;

export interface NodeAddress {
  url: string;
  /** Null unless the supervisor shows its own certificate there. */
  pin: string | null;
}

/** An address for people's links. It has https:// wherever the supervisor would refuse http://. */
export function linkAddress(url: string, server: Server, own: OwnCertificate | undefined): string {
  return server.allow_plain_text || server.trusted_proxies.length > 0 ? url : secured(url, server, own);
}

/** An address for a node. It has https:// wherever that is known to work, so that an invite takes a node off plain text. */
export function nodeAddress(
  url: string,
  server: Server,
  own: OwnCertificate | undefined,
  caller: Caller,
): NodeAddress {
  if (!isOwnPort(url, server, caller)) return { url, pin: null };
  const securedUrl = secured(url, server, own);
  return { url: securedUrl, pin: own && securedUrl.startsWith('https:') ? own.pin : null };
}

/** Whether the supervisor itself answers there, and not a reverse proxy with a certificate of its own. */
function isOwnPort(url: string, server: Server, { origin, isProxied }: Caller): boolean {
  const { host, port } = new URL(url);
  // This also finds a port that a container or a router maps to another.
  if (origin !== undefined && new URL(origin).host === host) return !isProxied;
  return server.trusted_proxies.length === 0 && port === String(server.port);
}

function secured(url: string, { tls }: Server, own: OwnCertificate | undefined): string {
  const speaksTls = tls !== null || own !== undefined;
  return speaksTls && !isLoopback(new URL(url).hostname) ? url.replace(/^http:/, 'https:') : url;
}
