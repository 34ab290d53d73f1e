import { readFileSync } from 'node:fs';
import type { TLSConfig } from '@temporalio/client';
import { LOOPBACK } from '../../platform/ports.js';
import type { TemporalConfig } from '../../protocol/config/supervisor.js';
import type { EmbeddedDetails } from './embedded.js';

/** Where Temporal is, and how to get in. */
export interface Endpoint {
  connection: { address: string; apiKey?: string | undefined; tls?: TLSConfig | undefined };
  namespace: string;
  uiUrl: string | null;
  /** Set for the embedded server only: another's retention is its operator's to choose. */
  retentionDays: number | null;
}

export function embeddedEndpoint(
  { port, uiPort, namespace }: EmbeddedDetails,
  config: TemporalConfig,
  retentionDays: number,
): Endpoint {
  const uiUrl = config.ui_url ?? `http://${LOOPBACK}:${uiPort}`;
  return { connection: { address: `${LOOPBACK}:${port}` }, namespace, uiUrl, retentionDays };
}

export function externalEndpoint(
  address: string,
  { namespace, api_key, tls, ui_url }: TemporalConfig,
): Endpoint {
  const connection = { address, apiKey: api_key ?? undefined, tls: tls ? readTls(tls) : undefined };
  return { connection, namespace, uiUrl: ui_url, retentionDays: null };
}

function readTls({ cert, key, ca, server_name }: NonNullable<TemporalConfig['tls']>): TLSConfig {
  return {
    clientCertPair: cert && key ? { crt: readFileSync(cert), key: readFileSync(key) } : undefined,
    serverRootCACertificate: ca ? readFileSync(ca) : undefined,
    serverNameOverride: server_name,
  };
}
