import { copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/**
 * A session's anchors. The agent keeps the `latest`, and each compaction puts those `inForce`. So the system prompt
 * changes only when the provider's cache is lost anyway, and neither program's restart loses anything.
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

  /** Before the first compaction there are none: the conversation itself still has it all. */
  read(): string | undefined {
    return existsSync(this.active) ? readFileSync(this.active, 'utf8') : undefined;
  }
}
