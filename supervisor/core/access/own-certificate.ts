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

/** Clients trust its key and no authority, so an end would only stop a fleet one day. */
const LIFE_MS = 100 * 365 * DAY_MS;
/** For a node whose clock is behind. */
const BACKDATED_MS = 365 * DAY_MS;

export interface OwnCertificate {
  /** The certificate and its private key. */
  pem: string;
  pin: string;
}

export function ownCertificateFile(dataFolder: string): string {
  return join(dataFolder, 'certificate.pem');
}

/** The certificate of a supervisor that other machines can reach, and that has no server.tls. It is made once. */
export async function openOwnCertificate(
  { host, tls }: Pick<ServerConfig, 'host' | 'tls'>,
  dataFolder: string,
): Promise<OwnCertificate | undefined> {
  if (tls !== null || isLoopback(host)) return undefined;
  const file = ownCertificateFile(dataFolder);
  const pem = readTextIfPresent(file) ?? (await makeCertificate(file));

  const [certificate] = parseCertificates(pem);
  if (!certificate || !attempt(() => certificate.checkPrivateKey(createPrivateKey(pem))))
    throw new HalError(
      'bad_config',
      `${file} no longer holds the supervisor's certificate and its key.`,
      'Put a copy back. Or remove it for a new one, and give each node and each login the new pin.',
    );
  return { pem, pin: pinOf(certificate) };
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
