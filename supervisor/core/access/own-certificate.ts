import { createPrivateKey } from 'node:crypto';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { attempt } from '../../../platform/attempt.js';
import { parseCertificates, pinOf } from '../../../platform/certificates.js';
import { readTextIfPresent, writeAtomically } from '../../../platform/files.js';
import type { ServerConfig } from '../../../protocol/config/supervisor.js';
import { DAY_MS } from '../../../protocol/durations.js';
import { HalError } from '../../../protocol/errors.js';
import { isLoopback } from '../../../protocol/http/loopback.js';

const FILE = 'certificate.pem';
/** Clients trust its key and no authority, so an end would only stop a fleet one day. */
const LIFE_MS = 100 * 365 * DAY_MS;
/** For a node whose clock is behind. */
const BACKDATED_MS = 365 * DAY_MS;

export interface OwnCertificate {
  /** The certificate and its private key. */
  pem: string;
  /** Null behind a reverse proxy, which shows its callers another certificate. */
  pin: string | null;
}

/** The certificate of a supervisor that other machines can reach, and that has no server.tls. It is made once. */
export async function openOwnCertificate(
  { host, tls, trusted_proxies }: Pick<ServerConfig, 'host' | 'tls' | 'trusted_proxies'>,
  dataFolder: string,
): Promise<OwnCertificate | undefined> {
  if (tls !== null || isLoopback(host)) return undefined;
  const file = join(dataFolder, FILE);
  const pem = readTextIfPresent(file) ?? (await makeCertificate(file));

  const [certificate] = parseCertificates(pem);
  if (!certificate || !attempt(() => certificate.checkPrivateKey(createPrivateKey(pem))))
    throw new HalError(
      'bad_config',
      `${file} no longer holds the supervisor's certificate and its key.`,
      'Put a copy back. Or remove it for a new one, and give each node and each login the new pin.',
    );
  return { pem, pin: trusted_proxies.length > 0 ? null : pinOf(certificate) };
}

/** With a pin, the supervisor's own port speaks TLS, and refuses the plain text that public_url may name. */
export function reachableUrl(
  { public_url, allow_plain_text }: Pick<ServerConfig, 'public_url' | 'allow_plain_text'>,
  own: OwnCertificate | undefined,
): string | null {
  const isKept =
    public_url === null || allow_plain_text || !own?.pin || isLoopback(new URL(public_url).hostname);
  return isKept ? public_url : public_url.replace(/^http:/, 'https:');
}

/** The pin that a client needs for this address. */
export function pinAt(url: string, own: OwnCertificate | undefined): string | null {
  return url.startsWith('https:') ? (own?.pin ?? null) : null;
}

async function makeCertificate(file: string): Promise<string> {
  const { generate } = await import('selfsigned');
  const made = await generate([{ name: 'commonName', value: 'Hal-o-swarm' }], {
    keyType: 'ec',
    curve: 'P-256',
    algorithm: 'sha256',
    notBeforeDate: new Date(Date.now() - BACKDATED_MS),
    notAfterDate: new Date(Date.now() + LIFE_MS),
    extensions: [
      { name: 'basicConstraints', cA: false },
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'subjectAltName', altNames: [hostname(), 'localhost'].map((value) => ({ type: 2, value })) },
    ],
  });
  const pem = `${made.cert.trim()}\n${made.private.trim()}\n`;
  writeAtomically(file, pem);
  return pem;
}
