import { constants, readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { parseCertificates } from '../certificates.js';
import { canAccess, isFile } from '../files.js';
import { expandPath } from '../paths.js';
import { textAt } from './lookup.js';
import type { KeyPath, Problem } from './problems.js';

export function checkFilesReadable(paths: KeyPath[], values: unknown, folder: string): Problem[] {
  return paths.flatMap((path) => {
    const written = textAt(values, path);
    if (written === undefined || isReadableFile(expandPath(written, folder))) return [];

    // People paste the secret key itself here, so the value is echoed only if it looks like a file name.
    const complaint = /^.{1,200}\.\w+$/.test(written)
      ? `names ${expandPath(written, folder)}, which is not a file that this user can read`
      : 'must be the path of a file that this user can read';
    return [{ path, complaint }];
  });
}

function isReadableFile(path: string): boolean {
  return canAccess(path, constants.R_OK) && isFile(path);
}

/** Checks the contents of the certificate, key and CA files. `checkFilesReadable` reports unreadable ones. */
export function checkServerTls(values: unknown, folder: string): Problem[] {
  const pathOf = (key: string): KeyPath => ['server', 'tls', key];
  const problems = ['cert', 'ca'].flatMap((key) => checkCertificate(pathOf(key), values, folder));
  const [cert, key] = ['cert', 'key'].map((name) => readFileAt(pathOf(name), values, folder));
  if (problems.length > 0 || !cert || !key) return problems;

  try {
    createSecureContext({ cert, key });
    return [];
  } catch {
    return [
      { path: pathOf('key'), complaint: "must be that certificate's private key, as PEM with no passphrase" },
    ];
  }
}

export function checkCertificate(path: KeyPath, values: unknown, folder: string): Problem[] {
  const content = readFileAt(path, values, folder);
  return content === undefined || parseCertificates(content).length > 0
    ? []
    : [{ path, complaint: 'must be a certificate, as PEM' }];
}

function readFileAt(path: KeyPath, values: unknown, folder: string): string | undefined {
  const written = textAt(values, path);
  const file = written === undefined ? undefined : expandPath(written, folder);
  return file !== undefined && isReadableFile(file) ? readFileSync(file, 'utf8') : undefined;
}
