import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** SQLite keeps a database in these three files. A journal without its own database would spoil a new one. */
const SUFFIXES = ['', '-wal', '-shm'];

/** Not a full disk or a lock, which a new file would not mend. */
const DAMAGE =
  /no such (table|column): \w+|file is not a database|disk image is malformed|malformed database schema|no rows in result set/;

/** Finds a report of a damaged database in the output of a server that did not start. */
export function damageIn(output: string): string | undefined {
  return DAMAGE.exec(output)?.[0];
}

/** The embedded server's SQLite file. */
export class EmbeddedDatabase {
  readonly file: string;

  /** Exists until a server has got ready on the file. */
  private readonly incompleteMark: string;

  constructor(private readonly folder: string) {
    this.file = join(folder, 'temporal.db');
    this.incompleteMark = `${this.file}.incomplete`;
  }

  /**
   * Clears away what a first start left when it was cut off. Temporal writes its schema only where there is
   * no file, and may start on half a schema, only to fail its calls.
   */
  prepare(): void {
    if (statSync(this.file, { throwIfNoEntry: false })?.size && !existsSync(this.incompleteMark)) return;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(this.incompleteMark, '');
    for (const suffix of SUFFIXES) rmSync(this.file + suffix, { force: true });
  }

  markComplete(): void {
    rmSync(this.incompleteMark, { force: true });
  }

  /** Gives the new path. Only the last damaged file is kept, so that they cannot fill the disk. */
  moveAside(): string {
    const target = `${this.file}.damaged`;
    for (const suffix of SUFFIXES) {
      rmSync(target + suffix, { force: true });
      if (existsSync(this.file + suffix)) renameSync(this.file + suffix, target + suffix);
    }
    return target;
  }
}
