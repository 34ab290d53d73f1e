import type { IncomingHttpHeaders } from 'node:http';
import { httpAddress } from '../../protocol/config/agent.js';

/** The origin that the request's headers claim. It is untrusted, and only ever given back to the same caller. */
export function originOf(
  { host, 'x-forwarded-proto': scheme }: IncomingHttpHeaders,
  hasTls: boolean = false,
): string | undefined {
  return host && httpAddress(`${hasTls || scheme === 'https' ? 'https' : 'http'}://${host}`);
}

/**
 * Whether a browser sends this for the supervisor's own page. SameSite does not see to that alone:
 * another port of the same host, or a sister domain, is the same site.
 */
export function isFromOwnPage(
  method: string,
  headers: IncomingHttpHeaders,
  publicUrl: string | null,
): boolean {
  const { origin, host, 'sec-fetch-site': site } = headers;
  const onlyReads = method === 'GET' || method === 'HEAD';

  // Browsers send this header only over HTTPS and on loopback. `none` is an address that a person typed.
  if (site !== undefined) return site === 'same-origin' || (site === 'none' && onlyReads);
  if (origin === undefined) return onlyReads;
  if (!URL.canParse(origin)) return false;
  return new URL(origin).host === host || (publicUrl !== null && new URL(publicUrl).origin === origin);
}
