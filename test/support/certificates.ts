import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

export interface KeyPair {
  cert: string;
  key: string;
}

/** A certificate authority in a folder. Certificates and keys are the paths of PEM files. */
export class Authority {
  readonly cert: string;
  private readonly key: string;

  constructor(private readonly folder: string) {
    mkdirSync(folder, { recursive: true });
    ({ cert: this.cert, key: this.key } = this.create('authority', []));
  }

  issue(commonName: string, alternativeName?: string) {
    return this.create(commonName, [
      ...['-CA', this.cert, '-CAkey', this.key, '-addext', 'basicConstraints=critical,CA:FALSE'],
      ...(alternativeName ? ['-addext', `subjectAltName=${alternativeName}`] : []),
    ]);
  }

  private create(name: string, extraArgs: string[]): KeyPair {
    const pair = { cert: join(this.folder, `${name}.pem`), key: join(this.folder, `${name}.key`) };
    const args = [
      ...['req', '-x509', '-days', '1', '-subj', `/CN=${name}`, '-out', pair.cert],
      ...['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', pair.key],
    ];
    execFileSync('openssl', [...args, ...extraArgs], { stdio: 'pipe' });
    return pair;
  }
}
