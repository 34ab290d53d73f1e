import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { z } from 'zod';
import { readRecordOrSetAside, wasSetAside } from '../../platform/damaged-records.js';
import { writeRecord } from '../../platform/files.js';
import { sha256 } from '../../platform/hash.js';
import { DAY_MS } from '../../protocol/durations.js';

const KEEP_MS = 30 * DAY_MS;

function isExpired(file: string): boolean {
  return Date.now() - statSync(file).mtimeMs > KEEP_MS;
}

/** A key-value store with one JSON file for each record, so that the agent needs no native module. A damaged one is set aside. */
export class RecordFolder<Value> {
  constructor(
    private readonly folder: string,
    private readonly schema: z.ZodType<Value>,
  ) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  get(key: string): Value | undefined {
    return readRecordOrSetAside(this.fileOf(key), this.schema);
  }

  put(key: string, value: Value): void {
    writeRecord(this.fileOf(key), value);
  }

  delete(key: string): void {
    rmSync(this.fileOf(key), { force: true });
  }

  /** Whether its record was damaged. */
  wasSetAside(key: string): boolean {
    return wasSetAside(this.fileOf(key));
  }

  all(): Value[] {
    return this.changedSince(-Infinity);
  }

  /** Deletes the closed records that have expired, and the drafts that a crash has left. */
  prune(isClosed: (value: Value) => boolean, onDelete?: (value: Value) => void): void {
    for (const draft of this.files('.draft').filter(isExpired)) rmSync(draft);
    for (const file of this.files().filter(isExpired)) {
      const value = readRecordOrSetAside(file, this.schema);
      if (value === undefined || !isClosed(value)) continue;
      onDelete?.(value);
      rmSync(file);
    }
  }

  /** Includes closed records. */
  changedSince(time: number): Value[] {
    return this.files()
      .filter((file) => statSync(file).mtimeMs >= time)
      .flatMap((file) => readRecordOrSetAside(file, this.schema) ?? []);
  }

  private files(ending: string = '.json'): string[] {
    return readdirSync(this.folder)
      .filter((name) => name.endsWith(ending))
      .map((name) => join(this.folder, name));
  }

  private fileOf(key: string): string {
    return join(this.folder, `${sha256(key, 32)}.json`);
  }
}
