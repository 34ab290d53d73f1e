import { readFileSync } from 'node:fs';
import { readCertificates } from './certificates.js';
import { sha256 } from './hash.js';
import { packageFile } from './paths.js';
import { shellQuote } from './shell.js';
import { OPENCODE_VERSION } from './version.js';

/** The install script and the agent that a new node downloads. Both are read once, so the checksum always matches. */
export class Installer {
  readonly agent = readFileSync(packageFile('dist/hal-agent.js'));

  readonly checksum = sha256(this.agent);
  private readonly template = readFileSync(packageFile('deploy/install-agent.sh'), 'utf8');

  script(supervisorUrl: string, authorityFile: string | undefined, pin: string | null): string {
    const values: Record<string, string> = {
      SERVED_BY: supervisorUrl,
      AGENT_SHA256: this.checksum,
      OPENCODE_VERSION,
      PIN: pin ?? '',
      AUTHORITY: authorityFile === undefined ? '' : readCertificates(authorityFile).join(''),
    };
    return this.template.replace(/'@([A-Z\d_]+)@'/g, (_, name: string) => shellQuote(values[name] ?? ''));
  }
}
