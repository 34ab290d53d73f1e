import type { IncomingHttpHeaders } from 'node:http';
import { httpAddress } from '../../protocol/config/agent.js';

/** The address by which a caller says it came. It is only ever given back to that caller. */
export function originOf({ host, 'x-forwarded-proto': scheme }: IncomingHttpHeaders): string | undefined {
  return host && httpAddress(`${scheme === 'https' ? 'https' : 'http'}://${host}`);
}
