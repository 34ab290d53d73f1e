import type { ProjectConfig } from '../../../protocol/config/supervisor.js';
import {
  type AllowedSecrets,
  describeFindingLocation,
  KnownSecret,
  type SecretFinding,
} from '../../../protocol/records/secrets.js';
import type { Store, Table } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE known_secrets (
     project TEXT NOT NULL, fingerprint TEXT NOT NULL, place TEXT, run_id TEXT, allowed_by TEXT, reason TEXT,
     PRIMARY KEY (project, fingerprint));`,
];

/** The fingerprints of what the scanner has found, and of what people have allowed. It holds no secret. */
export class KnownSecrets {
  private readonly table: Table<'knownSecrets', typeof KnownSecret.shape>;

  constructor(
    private readonly store: Store,
    private readonly configOf: (project: string) => ProjectConfig,
  ) {
    this.table = store.migrate('secrets', MIGRATIONS).table('knownSecrets', KnownSecret.shape);
  }

  /** Newest first. */
  of(project: string): KnownSecret[] {
    return this.table.all({ project }).toReversed();
  }

  allowedIn(project: string): AllowedSecrets {
    return {
      fingerprints: this.of(project).flatMap(({ fingerprint, allowedBy }) =>
        allowedBy === null ? [] : fingerprint,
      ),
      paths: this.configOf(project).secrets_allowed_in ?? [],
    };
  }

  recordFindings(project: string, runId: string, findings: SecretFinding[]): void {
    this.store.transaction(() => {
      for (const finding of findings) {
        const place = describeFindingLocation(finding);
        this.table.insert({ project, fingerprint: finding.fingerprint, place, runId }, 'update');
      }
    });
  }

  /** An `allowedBy` of null revokes the permission. */
  setAllowed(decision: Omit<KnownSecret, 'place' | 'runId'>): KnownSecret {
    const { project, fingerprint } = decision;
    this.table.insert(decision, 'update');
    return { place: null, runId: null, ...decision, ...this.table.find({ project, fingerprint }) };
  }
}
