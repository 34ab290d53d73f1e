import { copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/**
 * A session's anchors. hal-agent writes `latest`, and each compaction copies it to `active`. So the system prompt
 * changes only when the provider's cache is lost anyway, and a restart loses nothing.
 */
export class AnchorFiles {
  readonly latest: string;
  readonly active: string;

  constructor(folder: string, sessionId: string) {
    this.latest = join(folder, `${encodeURIComponent(sessionId)}.latest`);
    this.active = join(folder, `${encodeURIComponent(sessionId)}.in-force`);
  }

  activate(): void {
    if (existsSync(this.latest)) copyFileSync(this.latest, this.active);
  }

  remove(): void {
    for (const file of [this.latest, this.active]) rmSync(file, { force: true });
  }

  /** Undefined before the first compaction, while the conversation still holds everything. */
  read(): string | undefined {
    return existsSync(this.active) ? readFileSync(this.active, 'utf8') : undefined;
  }
}
