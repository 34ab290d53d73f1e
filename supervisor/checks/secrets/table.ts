import type { ProjectConfig } from '../../../protocol/config/supervisor.js';
import {
  type AllowedSecrets,
  describeFindingLocation,
  type KnownSecret,
  type SecretFinding,
} from '../../../protocol/records/secrets.js';
import type { Store } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE known_secrets (
     project TEXT NOT NULL, fingerprint TEXT NOT NULL, place TEXT, run_id TEXT, allowed_by TEXT, reason TEXT,
     PRIMARY KEY (project, fingerprint));`,
];

const COLUMNS = 'project, fingerprint, place, run_id AS runId, allowed_by AS allowedBy, reason';

/** The fingerprints of what the scanner has found, and of what people have allowed. It holds no secret. */
export class KnownSecrets {
  constructor(
    private readonly store: Store,
    private readonly configOf: (project: string) => ProjectConfig,
  ) {
    store.migrate('secrets', MIGRATIONS);
  }

  /** Newest first. */
  of(project: string): KnownSecret[] {
    return this.store
      .statement<KnownSecret>(`SELECT ${COLUMNS} FROM known_secrets WHERE project = ? ORDER BY rowid DESC`)
      .all(project);
  }

  allowedIn(project: string): AllowedSecrets {
    return {
      fingerprints: this.of(project).flatMap(({ fingerprint, allowedBy }) =>
        allowedBy === null ? [] : fingerprint,
      ),
      paths: this.configOf(project).secrets_allowed_in ?? [],
    };
  }

  note(project: string, runId: string, findings: SecretFinding[]): void {
    const upsert = this.store.statement(
      `INSERT INTO known_secrets (project, fingerprint, place, run_id) VALUES (?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET place = excluded.place, run_id = excluded.run_id`,
    );
    this.store.transaction(() => {
      for (const finding of findings)
        upsert.run(project, finding.fingerprint, describeFindingLocation(finding), runId);
    });
  }

  /** With an `allowedBy` of null, it is allowed no longer. */
  judge(judgement: Omit<KnownSecret, 'place' | 'runId'>): KnownSecret {
    const row = this.store
      .statement<KnownSecret>(
        `INSERT INTO known_secrets (project, fingerprint, allowed_by, reason) VALUES (@project, @fingerprint, @allowedBy, @reason)
         ON CONFLICT DO UPDATE SET allowed_by = @allowedBy, reason = @reason RETURNING ${COLUMNS}`,
      )
      .get(judgement);
    return { place: null, runId: null, ...judgement, ...row };
  }
}
