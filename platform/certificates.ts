import { createHash, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { codeOf } from '../protocol/errors.js';
import { attempt } from './attempt.js';

/** Extracts only the certificates from PEM text, never a private key in the same file. */
export function parseCertificates(pem: string): X509Certificate[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
  return blocks.flatMap((block) => attempt(() => new X509Certificate(block)) ?? []);
}

export function readCertificates(file: string): X509Certificate[] {
  return parseCertificates(readFileSync(file, 'utf8'));
}

/** As curl takes it: the hash of the certificate's public key. */
export function pinOf({ publicKey }: X509Certificate): string {
  const hash = createHash('sha256').update(publicKey.export({ type: 'spki', format: 'der' }));
  return `sha256//${hash.digest('base64')}`;
}

/** Whether a connection failed because the other side's certificate was not accepted. */
export function isCertificateFailure(error: unknown): boolean {
  return /CERT|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(codeOf(error) ?? '');
}
