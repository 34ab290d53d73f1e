import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import type { TLSConfig } from '@temporalio/client';
import { LOOPBACK } from '../../../platform/ports.js';
import type { TemporalConfig } from '../../../protocol/config/supervisor.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import type { EmbeddedDetails } from './embedded.js';
import { temporalProxyFor } from './proxy.js';

/** Where Temporal is, and how to get in. */
export interface Endpoint {
  connection: { address: string; apiKey?: string | undefined; tls?: TLSConfig | undefined };
  proxy?: URL | undefined;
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
  const connection = {
    address,
    apiKey: api_key ? checkedKey(api_key) : undefined,
    tls: tls ? readTls(tls) : undefined,
  };
  return { connection, proxy: temporalProxyFor(address), namespace, uiUrl: ui_url, retentionDays: null };
}

/** For text from Temporal, as a server or a gateway may quote the key that it refuses. */
export function hideKey(text: string, { connection: { apiKey } }: Endpoint): string {
  return apiKey ? text.replaceAll(apiKey, '[temporal.api_key]') : text;
}

function checkedKey(apiKey: string): string {
  if (/^[!-~]+$/.test(apiKey)) return apiKey;
  throw new HalError(
    'bad_config',
    'temporal.api_key has a space, a line break or another character that no key has.',
    'Give the key alone, without "Bearer".',
  );
}

function readTls({ cert, key, ca, server_name }: NonNullable<TemporalConfig['tls']>): TLSConfig {
  return {
    clientCertPair: cert && key ? readClientPair(cert, key) : undefined,
    serverRootCACertificate: ca ? readAuthority(ca) : undefined,
    serverNameOverride: server_name,
  };
}

function readClientPair(certFile: string, keyFile: string): TLSConfig['clientCertPair'] {
  try {
    const pair = { crt: readFileSync(certFile), key: readFileSync(keyFile) };
    createSecureContext({ cert: pair.crt, key: pair.key });
    return pair;
  } catch (error) {
    throw new HalError(
      'bad_config',
      `temporal.tls.cert and temporal.tls.key cannot be used: ${messageOf(error)}.`,
      'Name a certificate and its own private key, both in PEM and with no passphrase.',
    );
  }
}

/** TLS would skip a file that holds no certificate, and then blame the server. */
function readAuthority(file: string): Buffer {
  try {
    const authority = readFileSync(file);
    new X509Certificate(authority.toString());
    return authority;
  } catch (error) {
    throw new HalError(
      'bad_config',
      `temporal.tls.ca cannot be used: ${messageOf(error)}.`,
      "Name the certificate, in PEM, of the authority that signed the server's.",
    );
  }
}
