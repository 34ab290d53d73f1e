import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { codeOf } from '../protocol/errors.js';

/** The certificates of a PEM file, and never a key that lies beside them. */
export function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? []).flatMap((block) => {
    try {
      return new X509Certificate(block);
    } catch {
      return [];
    }
  });
}

export function readCertificates(file: string): X509Certificate[] {
  return certificatesIn(readFileSync(file, 'utf8'));
}

/** Whether a connection failed because the other side's certificate was not accepted. */
export function isCertificateFailure(error: unknown): boolean {
  return /CERT|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(codeOf(error) ?? '');
}
